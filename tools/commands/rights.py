"""The commands of `stridegate people` that give and take rights."""

from datetime import date
from typing import Annotated

import typer

from tools.commands.site import opened
from tools.options import JsonOption, PersonArgument, SiteOption, parsed
from tools.output import emit

app = typer.Typer()

DoorOption = Annotated[
    str | None, typer.Option("--door", metavar="DOOR", help="Default: the site's only door.")
]
ScheduleOption = Annotated[
    str, typer.Option(metavar="TEXT", help='Such as "mon-fri 08:00-18:00; sat 09:00-12:00".')
]


def checked_schedule(schedule: str) -> str:
    from edge.site.spelling import parse_schedule

    parsed(parse_schedule, schedule, "--schedule")
    return schedule


@app.command()
def add(
    person: PersonArgument,
    badge_only: Annotated[
        bool, typer.Option("--badge-only", help="Let their badge alone open doors.")
    ] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a person without biometrics. `enroll` adds people too."""
    from edge.site.names import tidy_name

    name = parsed(tidy_name, person, "PERSON")
    with opened(site) as store:
        store.people.add(name, badge_only)
    emit(as_json, {"person": name, "badge_only": badge_only}, f"Added {name}")


@app.command()
def grant(
    person: PersonArgument,
    door: DoorOption = None,
    schedule: ScheduleOption = "always",
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a person use a door, in place of their earlier right to it."""
    checked_schedule(schedule)
    with opened(site) as store:
        given = store.rights.grant(person, door, schedule)
    emit(as_json, given, f"{given.person} may use {given.door}: {given.schedule}")


@app.command()
def withdraw(
    person: PersonArgument,
    door: DoorOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take away a person's own right to a door."""
    with opened(site) as store:
        door = store.rights.withdraw(person, door)
        record = store.people.record(person)
    groups = [given.group or "" for given in record.access.grants if given.door == door]
    text = f"Withdrew {record.person}'s right to {door}"
    if groups:
        text += f"; they may still use it through {', '.join(groups)}"
    emit(as_json, {"person": record.person, "door": door, "still_through": groups}, text)


@app.command("set")
def set_terms(
    person: PersonArgument,
    valid_from: Annotated[
        str | None, typer.Option(metavar="DATE", help='Their first day, or "none".')
    ] = None,
    valid_until: Annotated[
        str | None, typer.Option(metavar="DATE", help='Their last day, or "none".')
    ] = None,
    badge_only: Annotated[
        bool | None,
        typer.Option("--badge-only/--biometric", help="Whether their badge alone opens doors."),
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set a person's validity dates, or how they prove who they are."""
    if (valid_from, valid_until, badge_only) == (None, None, None):
        raise typer.BadParameter("give something to change")
    with opened(site) as store:
        before = store.people.record(person).access
        if (valid_from, valid_until) != (None, None):
            first = _day(valid_from, before.valid_from, "--valid-from")
            store.rights.set_validity(
                person, first, _day(valid_until, before.valid_until, "--valid-until")
            )
        if badge_only is not None:
            store.rights.set_badge_only(person, badge_only)
        record = store.people.record(person)
    now = record.access
    span = f"{now.valid_from or 'any day'} to {now.valid_until or 'any day'}"
    text = f"{record.person} is valid from {span}"
    emit(as_json, now, text + (", by badge alone" if now.badge_only else ""))


@app.command()
def revoke(person: PersonArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Refuse a person at every door."""
    with opened(site) as store:
        store.rights.revoke(person)
    emit(as_json, {"person": person, "revoked": True}, f"Revoked {person}")


@app.command()
def restore(person: PersonArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Give a revoked person their rights back."""
    with opened(site) as store:
        store.rights.restore(person)
    emit(as_json, {"person": person, "revoked": False}, f"Restored {person}")


def _day(text: str | None, unchanged: date | None, option: str) -> date | None:
    from edge.site.spelling import parse_date

    if text is None:
        return unchanged
    return None if text.strip().lower() == "none" else parsed(parse_date, text, option)
