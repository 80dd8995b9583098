"""Finds the entries that match a filter, in a time that hardly depends on the log's size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from edge.site.log.chain import last_number
from edge.site.log.index import HOUR_S, NAMED, SPAN, places, searchable
from edge.site.lookup import person_named
from edge.site.names import name_key, tidy_name
from edge.site.schema import doors, log, log_hours, log_topics, logged_cards, people

Condition = sa.ColumnElement[bool]

_FEW_PEOPLE = 300  # up to this many are looked up one by one; more fill a page soon anyway
_FIRST_WINDOW, _GROWTH, _WIDEST_WINDOW = 1000, 4, 400_000  # in entries


@dataclass(frozen=True)
class Filter:
    person: str | None = None
    card: int | None = None
    door: str | None = None
    kind: str | None = None
    reason: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    text: str | None = None  # part of a name, kind, reason, door, source or detail; or a card


class _JoinInOrder(sa.Join):
    """Left to itself, either store would go through every entry and look up its topic."""

    inherit_cache = True


@compiles(_JoinInOrder, "sqlite")
def _cross_join(join: sa.Join, compiler: SQLCompiler, **options: Any) -> str:
    plain: str = compiler.visit_join(join, **options)  # type: ignore[no-untyped-call]
    return plain.replace(" JOIN ", " CROSS JOIN ", 1)


@compiles(_JoinInOrder, "postgresql")
def _lateral_join(join: sa.Join, compiler: SQLCompiler, **options: Any) -> str:
    """OFFSET keeps the planner from merging the two queries."""
    assert join.onclause is not None
    where = compiler.process(join.onclause)
    return f"log_topics CROSS JOIN LATERAL (SELECT * FROM log WHERE {where} OFFSET 0) AS log"


class Search:
    """Of the log as it is now. Every match has a number from `low` to `high`.

    Each query covers a window of numbers and has one index to go by, so that neither store's
    planner can choose to read the whole log.
    """

    def __init__(self, connection: sa.Connection, wanted: Filter) -> None:
        self.low = connection.scalar(sa.select(sa.func.min(log.c.number))) or 1
        self.high = last_number(connection)
        self._times = self._narrow(connection, wanted.since, wanted.before)
        self._topics = _topics(connection, wanted)
        self._owner: list[Condition] = []
        if wanted.person is not None:
            self._owner.append(log.c.person_id == person_named(connection, wanted.person).id)
        if wanted.card is not None:
            self._owner.append(log.c.card_id == (_card_id(connection, str(wanted.card)) or -1))
        self._worded: Condition | None = None  # of topics
        self._owners: list[Condition] = []  # each with an index
        self._crowd: Condition | None = None
        if text := name_key(wanted.text or ""):
            self._look_for(connection, text)

    def newest(self, connection: sa.Connection, count: int, before: int | None) -> list[int]:
        found: list[int] = []
        high, width = self.high if before is None else min(self.high, before - 1), _FIRST_WINDOW
        while high >= self.low and len(found) < count:
            low = max(self.low, high - width + 1)
            numbers: set[int] = set()
            for query in self.within(low, high):
                latest_first = query.order_by(query.selected_columns[0].desc())
                numbers.update(connection.scalars(latest_first.limit(count - len(found))))
            found += sorted(numbers, reverse=True)
            high, width = low - 1, min(width * _GROWTH, _WIDEST_WINDOW)
        return found[:count]

    def within(self, low: int, high: int) -> list[sa.Select[int]]:
        """Queries that between them give the numbers of the matches."""
        if self._worded is None:
            return [self._query(low, high, self._topics, self._owner)]
        queries = [self._query(low, high, [*self._topics, self._worded], self._owner)]
        queries += (self._query(low, high, self._topics, [*self._owner, o]) for o in self._owners)
        if self._crowd is not None:
            named = self._topics and [*self._topics, log_topics.c.words.endswith(NAMED)]
            queries.append(self._query(low, high, named, self._owner).where(self._crowd))
        return queries

    def _query(
        self, low: int, high: int, topics: Sequence[Condition], owner: Sequence[Condition]
    ) -> sa.Select[int]:
        if topics and not owner:
            numbers = sa.select((log.c.place % SPAN).label("found"))
            joined = numbers.select_from(_JoinInOrder(log_topics, log, places(low, high)))
            return joined.where(*topics, *self._times)
        query = sa.select(log.c.number).where(log.c.number.between(low, high), *owner, *self._times)
        if topics:
            own = sa.select(sa.and_(*topics)).where(log_topics.c.id == log.c.place // SPAN)
            query = query.where(own.scalar_subquery())
        return query

    def _narrow(
        self, connection: sa.Connection, since: datetime | None, before: datetime | None
    ) -> list[Condition]:
        times, hours = [], []
        if since is not None:
            times.append(log.c.time >= (since_s := math.ceil(since.timestamp())))
            hours.append(log_hours.c.hour >= since_s // HOUR_S)
        if before is not None:
            times.append(log.c.time < (before_s := math.ceil(before.timestamp())))
            hours.append(log_hours.c.hour <= (before_s - 1) // HOUR_S)
        if hours:
            span = sa.select(sa.func.min(log_hours.c.first), sa.func.max(log_hours.c.last))
            first, last = connection.execute(span.where(*hours)).one()
            self.low, self.high = max(self.low, first or 1), last or 0
        return times

    def _look_for(self, connection: sa.Connection, text: str) -> None:
        words = log_topics.c.words.contains(searchable(text) or text, autoescape=True)
        used = connection.scalar(sa.select(log_topics.c.id).where(words).limit(1))
        self._worded = sa.false() if used is None else words
        named = people.c.name_key.contains(text, autoescape=True)
        ids = connection.scalars(sa.select(people.c.id).where(named).limit(_FEW_PEOPLE + 1)).all()
        if len(ids) > _FEW_PEOPLE:
            self._crowd = sa.select(named).where(people.c.id == log.c.person_id).scalar_subquery()
        elif ids:
            self._owners.append(log.c.person_id.in_(ids))
        if card_id := _card_id(connection, text):
            self._owners.append(log.c.card_id == card_id)


def _card_id(connection: sa.Connection, card: str) -> int | None:
    found: int | None = connection.scalar(sa.select(logged_cards.c.id).filter_by(card=card))
    return found


def _topics(connection: sa.Connection, wanted: Filter) -> list[Condition]:
    found = []
    if wanted.door is not None:
        typed = tidy_name(wanted.door)
        spelt = connection.scalar(sa.select(doors.c.name).filter_by(name_key=name_key(typed)))
        found.append(log_topics.c.door == (spelt or typed))  # a removed door keeps entries
    if wanted.kind is not None:
        found.append(log_topics.c.kind == name_key(wanted.kind))
    if wanted.reason is not None:
        found.append(log_topics.c.reason == name_key(wanted.reason))
    return found
