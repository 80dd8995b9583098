"""stridegate badges"""

from typing import Annotated

import typer

from tools.commands.site import opened
from tools.options import JsonOption, PersonArgument, SiteOption, parsed, pass_down
from tools.output import emit, emit_table

app = typer.Typer(help="Whose card is whose.", callback=pass_down, no_args_is_help=True)

CardArgument = Annotated[
    str, typer.Argument(metavar="CARD", help="A decimal number, or FACILITY:NUMBER.")
]


@app.command("list")
def list_badges(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the badges."""
    with opened(site) as store:
        badges = store.rights.badges()
    emit_table(as_json, badges, ("Card", "Person"), ((b.card, b.person) for b in badges))


@app.command()
def add(
    person: PersonArgument, card: CardArgument, site: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Give a person a badge."""
    from edge.site.spelling import parse_card

    number = parsed(parse_card, card, "CARD")
    with opened(site) as store:
        store.rights.add_badge(person, number)
    emit(as_json, {"card": number, "person": person}, f"Card {number} belongs to {person}")


@app.command()
def remove(card: CardArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Cancel a badge, such as a lost one."""
    from edge.site.spelling import parse_card

    number = parsed(parse_card, card, "CARD")
    with opened(site) as store:
        badge = store.rights.remove_badge(number)
    emit(as_json, badge, f"Card {badge.card} no longer belongs to {badge.person}")
