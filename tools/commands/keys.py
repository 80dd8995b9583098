"""stridegate keys"""

from typing import Annotated

import typer

from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit, emit_table

app = typer.Typer(
    help="The units that are paired, and their public keys.",
    callback=pass_down,
    no_args_is_help=True,
)

UnitArgument = Annotated[str, typer.Argument(metavar="NAME", help="The unit's name.")]


@app.command("list")
def list_units(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """On a matcher: list the units, admitted and revoked."""
    from edge.site.store import Site

    with Site(site) as store:
        units = store.units.records()
    rows = (
        (
            u.unit,
            u.door or "-",
            "revoked" if u.revoked_at else "admitted",
            "unconfirmed" if u.erasure_due else "confirmed",
            u.key,
        )
        for u in units
    )
    emit_table(as_json, units, ("Unit", "Door", "State", "Erasures", "Key"), rows)


@app.command()
def revoke(name: UnitArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """On a matcher: refuse a unit, and end its connections."""
    from edge.site.store import Site

    with Site(site) as store:
        store.units.revoke(name)
    emit(as_json, {"unit": name, "revoked": True}, f"Revoked {name}")
