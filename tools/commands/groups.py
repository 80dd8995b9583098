"""stridegate groups"""

from typing import Annotated

import typer

from tools.commands.rights import DoorOption, ScheduleOption, checked_schedule
from tools.commands.site import opened
from tools.options import JsonOption, SiteOption, pass_down
from tools.output import counted, emit, emit_table

app = typer.Typer(help="People who share rights.", callback=pass_down, no_args_is_help=True)

GroupArgument = Annotated[str, typer.Argument(metavar="GROUP", help="The group's name.")]


@app.command("list")
def list_groups(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the groups and their members."""
    with opened(site) as store:
        groups = store.groups.records()
    emit_table(
        as_json, groups, ("Group", "Members"), ((g.group, ", ".join(g.members)) for g in groups)
    )


@app.command()
def add(
    group: GroupArgument,
    people: Annotated[list[str] | None, typer.Argument(metavar="PERSON...")] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a group if it is new, and put people in it."""
    members = people or []
    with opened(site) as store:
        store.groups.add(group, members)
    text = f"Put {counted(len(members), 'person', 'people')} in {group}"
    emit(as_json, {"group": group, "added": members}, text)


@app.command()
def remove(
    group: GroupArgument,
    people: Annotated[list[str], typer.Argument(metavar="PERSON...")],
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take people out of a group."""
    with opened(site) as store:
        store.groups.take_out(group, people)
    text = f"Took {counted(len(people), 'person', 'people')} out of {group}"
    emit(as_json, {"group": group, "removed": people}, text)


@app.command()
def delete(group: GroupArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Delete a group and its rights."""
    with opened(site) as store:
        store.groups.delete(group)
    emit(as_json, {"group": group, "deleted": True}, f"Deleted {group}")


@app.command()
def grant(
    group: GroupArgument,
    door: DoorOption = None,
    schedule: ScheduleOption = "always",
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a group use a door, in place of its earlier right to it."""
    checked_schedule(schedule)
    with opened(site) as store:
        given = store.rights.grant(group, door, schedule, group=True)
    emit(as_json, given, f"The group {given.group} may use {given.door}: {given.schedule}")


@app.command()
def withdraw(
    group: GroupArgument,
    door: DoorOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take away a group's right to a door."""
    with opened(site) as store:
        door = store.rights.withdraw(group, door, group=True)
    emit(as_json, {"group": group, "door": door}, f"Withdrew the right of {group} to {door}")
