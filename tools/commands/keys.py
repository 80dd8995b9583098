"""stridegate keys"""

from typing import Annotated

import typer

from tools.options import JsonOption, SiteOption, parsed, pass_down
from tools.output import emit, emit_table

app = typer.Typer(
    help="Public keys, and the units that a matcher admits.",
    callback=pass_down,
    no_args_is_help=True,
)

UnitArgument = Annotated[str, typer.Argument(metavar="NAME", help="A name for the unit.")]


@app.command()
def unit(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """On a unit: print its public key, making the pair on first use."""
    from edge.site.folder import SiteFolder

    key = SiteFolder(site).unit_keys().public
    emit(as_json, {"key": key}, key)


@app.command()
def matcher(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """On a matcher: print its public key, making the pair on first use."""
    from edge.site.folder import SiteFolder

    key = SiteFolder(site).matcher_keys().public
    emit(as_json, {"key": key}, key)


@app.command()
def admit(
    name: UnitArgument,
    key: Annotated[str, typer.Argument(metavar="KEY", help="From `keys unit` on that unit.")],
    door: Annotated[
        str | None,
        typer.Option("--door", metavar="DOOR", help="Its door, added if new. Default: NAME."),
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """On a matcher: let a unit ask it."""
    from edge.link.keys import parse_public_key
    from edge.site.names import tidy_name
    from edge.site.store import Site

    name, key = parsed(tidy_name, name, "NAME"), parsed(parse_public_key, key, "KEY")
    with Site(site) as store:
        own = store.folder.matcher_keys().public
        door = store.units.admit(name, key, door)
    text = f'Admitted {name} at {door}. In its unit.toml, under [matcher], set key = "{own}"'
    emit(as_json, {"unit": name, "door": door, "key": key, "matcher_key": own}, text)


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
    """On a matcher: refuse a unit from its next message on."""
    from edge.site.store import Site

    with Site(site) as store:
        store.units.revoke(name)
    emit(as_json, {"unit": name, "revoked": True}, f"Revoked {name}")
