"""Writes the log, inside the transaction of whatever is being logged."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from edge.site.bulk import insert_rows
from edge.site.clock import wall_time_s
from edge.site.log import index
from edge.site.log.chain import CHAINED, ENTRIES, Chain, Ends, last_number
from edge.site.schema import badges, log, logged_cards
from edge.site.state import read_state

SITE = "site"  # the source of what the site does by itself

_COLUMNS = (*CHAINED, "erased", "person_id", "card_id", "digest", "seal", "place")


class Person(NamedTuple):
    id: int
    name: str


class NewEntry(NamedTuple):
    time: int | None
    kind: str
    reason: str
    door: str | None
    source: str
    detail: str | None = None  # never a name or a card: it cannot be erased
    person: Person | None = None
    card: int | None = None
    erased: bool = False


class Logbook:
    def __init__(self, chain: Chain, operator: str) -> None:
        self.operator = operator
        self._chain = chain

    def note(
        self,
        connection: sa.Connection,
        reason: str,
        person: Person | None = None,
        *,
        card: int | None = None,
        door: str | None = None,
        detail: str | None = None,
        source: str | None = None,
        kind: str = "operator",
    ) -> None:
        """Logs something that is being done now; by default, by the operator."""
        now_s = wall_time_s(read_state(connection).clock_at)
        when = None if now_s is None else int(now_s)
        entry = NewEntry(when, kind, reason, door, source or self.operator, detail, person, card)
        self.append(connection, [entry])

    def append(self, connection: sa.Connection, entries: Sequence[NewEntry]) -> None:
        ends = self._chain.ends(connection)
        # Rows that were put past the end stay there for `verify` to find.
        if (last := last_number(connection)) > ends.last:
            ends.lost_at, ends.last = ends.lost_at or ends.last, last
        recorded_at = max(int(time.time()), read_state(connection).clock_at)
        card_ids = _card_ids(connection, {entry.card for entry in entries})
        topics = [(*entry[1:6], index.NAMED if entry.person else None) for entry in entries]
        topic_ids = index.topic_ids(connection, set(topics))
        index.note_hours(connection, (entry.time for entry in entries), ends.last + 1)
        rows = []
        for entry, topic in zip(entries, topics, strict=True):
            ends.last += 1
            facts = (ends.last, recorded_at, *entry[:6])
            ends.last_digest = digest = self._chain.digest(ends.last_digest, facts)
            person_id, name = entry.person or (None, None)
            card = None if entry.card is None else str(entry.card)
            seal = self._chain.seal(digest, entry.erased, name, card)
            place = topic_ids[topic] * index.SPAN + ends.last
            rows.append((*facts, entry.erased, person_id, card_ids.get(card), digest, seal, place))
        insert_rows(connection, log, _COLUMNS, rows)
        self._chain.save(connection, ends)

    def erase(self, connection: sa.Connection, person_id: int) -> None:
        """Blanks their entries, and the entries of their cards that name nobody."""
        own = log.c.person_id == person_id
        issued = sa.select(badges.c.card).filter_by(person_id=person_id)
        card_ids = {
            *connection.scalars(sa.select(log.c.card_id).where(own).distinct()),
            *connection.scalars(
                sa.select(logged_cards.c.id).where(logged_cards.c.card.in_(issued))
            ),
        } - {None}
        theirs = own | (log.c.card_id.in_(card_ids) & log.c.person_id.is_(None))
        seals = [
            # An entry that was tampered with must go on failing.
            {"at": row.number, "seal": self._chain.seal(row.digest, True, None, None)}
            if self._chain.is_sealed(row)
            else {"at": row.number, "seal": row.seal}
            for row in connection.execute(ENTRIES.where(theirs))
        ]
        if seals:
            blank = log.update().values(person_id=None, card_id=None, erased=True)
            connection.execute(blank.where(log.c.number == sa.bindparam("at")), seals)
        _drop_unused_cards(connection)

    def trim(self, connection: sa.Connection, before: int, keep: int, at_most: int) -> int:
        """Drops the oldest entries that are older than `before` or beyond the newest `keep`."""
        ends = self._chain.ends(connection)
        oldest = log.c.number.between(ends.dropped + 1, ends.dropped + at_most)
        expired = sa.select(sa.func.max(log.c.number)).where(oldest, log.c.recorded_at < before)
        # A hundredth more than is needed, so that it is seldom needed.
        surplus = ends.last - keep + keep // 100 if ends.last - ends.dropped > keep else 0
        aged = connection.scalar(expired) or 0
        if aged and not self._is_authentic(connection, aged, ends):
            aged = 0  # a forged date must not take the entries before it along
        through = min(max(aged, surplus), ends.dropped + at_most)
        if through <= ends.dropped:
            return 0
        count = through - ends.dropped
        last_dropped = sa.select(log.c.digest).filter_by(number=through)
        ends.dropped_digest = connection.scalar(last_dropped) or b""
        ends.dropped = through
        connection.execute(log.delete().where(log.c.number <= through))
        self._chain.save(connection, ends)
        _drop_unused_cards(connection)
        index.drop_unused(connection, through)
        return count

    def _is_authentic(self, connection: sa.Connection, number: int, ends: Ends) -> bool:
        previous = connection.scalar(sa.select(log.c.digest).filter_by(number=number - 1))
        row = connection.execute(ENTRIES.where(log.c.number == number)).one()
        digest = self._chain.digest(previous or ends.dropped_digest, row[: len(CHAINED)])
        return bool(digest == row.digest)

    def size(self, connection: sa.Connection) -> int:
        ends = self._chain.ends(connection)
        return ends.last - ends.dropped


def _card_ids(connection: sa.Connection, cards: set[int | None]) -> dict[str | None, int]:
    """Adds those that are new."""
    if not (wanted := {str(card) for card in cards if card is not None}):
        return {}
    query = sa.select(*logged_cards.c["card", "id"]).where(logged_cards.c.card.in_(wanted))
    known: dict[str | None, int] = dict(connection.execute(query).all())
    if new := wanted - known.keys():
        insert_rows(connection, logged_cards, ["card"], [[card] for card in new])
        known = dict(connection.execute(query).all())
    return known


def _drop_unused_cards(connection: sa.Connection) -> None:
    used = sa.exists().where(log.c.card_id == logged_cards.c.id)
    connection.execute(logged_cards.delete().where(~used))
