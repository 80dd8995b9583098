"""stridegate doors"""

from typing import Annotated

import typer

from tools.commands.site import opened
from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit, emit_table

app = typer.Typer(
    help="Doors, their units, and who may use them.", callback=pass_down, no_args_is_help=True
)

DoorArgument = Annotated[str, typer.Argument(metavar="DOOR", help="The door's name.")]


@app.command("list")
def list_doors(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the doors and their units."""
    with opened(site) as store:
        doors = store.doors.records()
    emit_table(as_json, doors, ("Door", "Units"), ((d.door, ", ".join(d.units)) for d in doors))


@app.command()
def rights(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List who may use each door, and when."""
    with opened(site) as store:
        grants = store.rights.grants()
    rows = ((g.door, g.person or "-", g.group or "-", g.schedule) for g in grants)
    emit_table(as_json, grants, ("Door", "Person", "Group", "Schedule"), rows)


@app.command()
def add(door: DoorArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Add a door, which nobody may use yet."""
    with opened(site) as store:
        store.doors.add(door)
    emit(as_json, {"door": door}, f"Added {door}")


@app.command()
def remove(door: DoorArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Remove a door and every right to it."""
    with opened(site) as store:
        store.doors.remove(door)
    emit(as_json, {"door": door, "removed": True}, f"Removed {door}")


@app.command()
def assign(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="As in `keys list`.")],
    door: DoorArgument,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move a unit to a door."""
    with opened(site) as store:
        store.units.assign(unit, door)
    emit(as_json, {"unit": unit, "door": door}, f"Unit {unit} is at {door}")
