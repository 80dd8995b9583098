"""Lists and verifies the log, a batch at a time so that doors can write meanwhile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.log.chain import CHAINED, ENTRIES, Chain, Ends, last_number
from edge.site.lookup import person_named
from edge.site.names import name_key
from edge.site.records import moment
from edge.site.schema import doors, log, logged_cards

_BATCH = 10_000


class LogDamagedError(SiteError):
    """The log is not as it was written."""


class Entry(msgspec.Struct, frozen=True):
    number: int
    time: datetime | None  # None when no clock could be trusted
    kind: str
    reason: str
    door: str | None
    person: str | None
    card: int | None
    erased: bool  # it had a name or a card
    source: str
    detail: str | None
    recorded_at: datetime


@dataclass(frozen=True)
class Filter:
    person: str | None = None
    card: int | None = None
    door: str | None = None
    kind: str | None = None
    reason: str | None = None
    since: datetime | None = None
    before: datetime | None = None


class Verified(msgspec.Struct, frozen=True):
    entries: int
    head: str  # NUMBER:DIGEST of the last entry


class LogReader:
    def __init__(self, database: Database, chain: Chain) -> None:
        self._database = database
        self._chain = chain

    def entries(self, wanted: Filter | None = None, last: int | None = None) -> Iterator[Entry]:
        """In the order of logging, whatever the clocks said; all that match, or the `last` few."""
        with self._database.reading() as connection:
            where = [log.c.number <= last_number(connection)]
            where += _conditions(connection, wanted or Filter())
            after = 0
            if last is not None:
                newest = sa.select(log.c.number).where(*where).order_by(log.c.number.desc())
                after = connection.scalar(newest.offset(last).limit(1)) or 0
        return self._entries(ENTRIES.where(*where), after)

    def verify(self, earlier_head: str | None = None) -> Verified:
        """Raises LogDamagedError. An earlier head also shows up an old copy of the whole site."""
        noted, _, noted_digest = (earlier_head or "0:").strip().lower().partition(":")
        if not (noted.isdecimal() and len(noted) < 20):
            raise SiteError(f"{earlier_head!r} is not a head, as `stridegate log verify` prints it")
        noted_number, number, digest = int(noted), 0, b""
        while True:
            with self._database.reading() as connection:
                ends = self._chain.ends(connection)
                if ends.dropped > number:  # retention may be at work meanwhile
                    number, digest = ends.dropped, ends.dropped_digest
                self._check_ends(connection, ends)
                rows = self._batch(connection, ENTRIES, number)
            for row in rows:
                number += 1
                if row[0] != number:
                    raise self._damaged(f"entry {number} is missing")
                digest = self._chain.digest(digest, row[: len(CHAINED)])
                if digest != row[-2] or not self._chain.is_sealed(row):
                    raise self._damaged(f"entry {number} was changed or moved")
                if number == noted_number and digest.hex() != noted_digest:
                    raise self._damaged(f"entry {number} is not the one that was noted")
            if len(rows) < _BATCH:
                break
        if number < max(ends.last, noted_number):
            raise self._damaged(f"the entries after {number} are missing")
        if (number, digest) != (ends.last, ends.last_digest):
            raise self._damaged(f"the log should end with another entry {ends.last}")
        return Verified(ends.last - ends.dropped, f"{number}:{digest.hex()}")

    def _check_ends(self, connection: sa.Connection, ends: Ends) -> None:
        if ends.lost_at is not None:
            raise self._damaged(f"the log's end was tampered with after entry {ends.lost_at}")
        first = connection.scalar(sa.select(sa.func.min(log.c.number)))
        if first is not None and first <= ends.dropped:
            raise self._damaged(f"entry {first} lies before the start of the log")

    def _entries(self, query: sa.Select[Any], after: int) -> Iterator[Entry]:
        while True:
            with self._database.reading() as connection:
                rows = self._batch(connection, query, after)
            yield from map(_entry, rows)
            if len(rows) < _BATCH:
                return
            after = rows[-1][0]

    def _batch(
        self, connection: sa.Connection, query: sa.Select[Any], after: int
    ) -> Sequence[Sequence[Any]]:
        following = query.where(log.c.number > after).order_by(log.c.number).limit(_BATCH)
        return connection.execute(following).all()

    def _damaged(self, cause: str) -> LogDamagedError:
        return LogDamagedError(f"{self._database.name}: {cause}")


def _conditions(connection: sa.Connection, wanted: Filter) -> Iterator[sa.ColumnElement[bool]]:
    if wanted.person is not None:
        yield log.c.person_id == person_named(connection, wanted.person).id
    if wanted.card is not None:
        yield log.c.card_id.in_(sa.select(logged_cards.c.id).filter_by(card=str(wanted.card)))
    if wanted.door is not None:
        spelt = connection.scalar(sa.select(doors.c.name).filter_by(name_key=name_key(wanted.door)))
        yield log.c.door == (spelt or wanted.door)  # a door that was removed keeps its entries
    if wanted.kind is not None:
        yield log.c.kind == name_key(wanted.kind)
    if wanted.reason is not None:
        yield log.c.reason == name_key(wanted.reason)
    if wanted.since is not None:
        yield log.c.time >= wanted.since.timestamp()
    if wanted.before is not None:
        yield log.c.time < wanted.before.timestamp()


def _entry(row: Sequence[Any]) -> Entry:
    number, recorded_at, time, kind, reason, door, source, detail, erased, name, card, _, _ = row
    when = None if time is None else moment(time)
    card = None if card is None else int(card)
    return Entry(
        number, when, kind, reason, door, name, card, erased, source, detail, moment(recorded_at)
    )
