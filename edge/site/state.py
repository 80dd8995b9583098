"""The one row that describes the whole site, and the settings in it."""

import secrets
import zoneinfo
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Meta

from edge.site.errors import SiteError
from edge.site.schema import changes, site_state

KEPT_CHANGES = 10_000  # a matcher that is further behind loads everybody afresh


class Settings(msgspec.Struct, frozen=True):
    time_zone: str  # an IANA name
    log_days: Annotated[int, Meta(ge=1, le=36_500)] = 365
    log_entries: Annotated[int, Meta(ge=1000, le=10**12)] = 5_000_000
    template_days: Annotated[int, Meta(ge=0, le=36_500)] = 30  # after a person's validity ended


class State(NamedTuple):
    generation: int
    erased_in: int
    clock_at: int
    settings: Settings


_STATE = sa.select(*site_state.c["generation", "erased_in", "clock_at", "settings"])


def read_state(connection: sa.Connection) -> State:
    generation, erased_in, clock_at, settings = connection.execute(_STATE).one()
    return State(generation, erased_in, clock_at, msgspec.json.decode(settings, type=Settings))


def write_settings(connection: sa.Connection, settings: Settings) -> None:
    try:
        msgspec.convert(msgspec.to_builtins(settings), Settings)
    except msgspec.ValidationError as error:
        raise SiteError(f"a setting is out of range: {error}") from error
    connection.execute(site_state.update().values(settings=msgspec.json.encode(settings).decode()))


def mark_changed(connection: sa.Connection, people: Iterable[int] | None = None) -> int:
    """Tells matchers to read these people again, or else everybody. Returns the new generation.

    Doors, the rights of groups, calibrations and settings are read again at every change.
    """
    connection.execute(site_state.update().values(generation=site_state.c.generation + 1))
    generation = int(connection.scalars(sa.select(site_state.c.generation)).one())
    connection.execute(changes.delete().where(changes.c.generation < generation - KEPT_CHANGES))
    ids = None if people is None else msgspec.json.encode(list(people)).decode()
    row = {"generation": generation, "token": secrets.randbits(62), "people": ids}
    connection.execute(changes.insert(), row)
    return generation


def parse_time_zone(text: str) -> str:
    wanted = "_".join(text.split()).lower()
    for name in zoneinfo.available_timezones() - {"localtime"}:
        if name.lower() == wanted:
            return name
    raise SiteError(f"{text!r} is not a time zone, such as Europe/Paris or UTC")
