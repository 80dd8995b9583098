"""Lists and verifies the log, a batch at a time so that doors can write meanwhile."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.log.chain import CHAINED, ENTRIES, Chain, Ends
from edge.site.log.search import Filter, Search
from edge.site.records import moment
from edge.site.schema import log

__all__ = ["Entry", "Filter", "LogDamagedError", "LogReader", "Verified"]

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
            search = Search(connection, wanted or Filter())
            first = search.low
            if last is not None:
                first = min(search.newest(connection, last, None), default=search.high + 1)
        return self._entries(search, first)

    def page(self, wanted: Filter, before: int | None = None, size: int = 100) -> list[Entry]:
        """Newest first. For the next page, `before` is the number of this one's last entry."""
        with self._database.reading() as connection:
            numbers = Search(connection, wanted).newest(connection, size, before)
            query = ENTRIES.where(log.c.number.in_(numbers)).order_by(log.c.number.desc())
            return list(map(_entry, connection.execute(query)))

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
                following = ENTRIES.where(log.c.number > number).order_by(log.c.number)
                rows = connection.execute(following.limit(_BATCH)).all()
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

    def _entries(self, search: Search, first: int) -> Iterator[Entry]:
        for low in range(first, search.high + 1, _BATCH):
            high = min(low + _BATCH - 1, search.high)
            matching = log.c.number.in_(sa.union_all(*search.within(low, high)))
            query = ENTRIES.where(log.c.number.between(low, high), matching).order_by(log.c.number)
            with self._database.reading() as connection:
                rows = connection.execute(query).all()
            yield from map(_entry, rows)

    def _damaged(self, cause: str) -> LogDamagedError:
        return LogDamagedError(f"{self._database.name}: {cause}")


def _entry(row: Sequence[Any]) -> Entry:
    number, recorded_at, time, kind, reason, door, source, detail, erased, name, card, _, _ = row
    when = None if time is None else moment(time)
    card = None if card is None else int(card)
    return Entry(
        number, when, kind, reason, door, name, card, erased, source, detail, moment(recorded_at)
    )
