"""What lets a search skip most of the log.

Entries with the same kind, reason, door, source and detail share a topic, and topics are few. An
entry's place is its topic and its number in one integer, so one range of one index holds a topic's
entries between two numbers. Each hour records the numbers between which its entries lie.
"""

import hashlib
from collections.abc import Iterable

import msgspec
import sqlalchemy as sa

from edge.site.names import name_key
from edge.site.schema import log, log_hours, log_topics

Topic = tuple[str, str, str | None, str, str | None, str | None]  # the last is NAMED or None

SPAN = 1 << 38  # a place is topic * SPAN + number
HOUR_S = 3600
NAMED = "\t"  # ends the words of a topic whose entries name people; no search can hold it

_FIELDS = ("kind", "reason", "door")


def searchable(text: str) -> str:
    return name_key(text.replace("_", " "))


def topic_ids(connection: sa.Connection, topics: Iterable[Topic]) -> dict[Topic, int]:
    """Adds those that are new."""
    wanted = {
        hashlib.blake2b(msgspec.msgpack.encode(t), digest_size=16).digest(): t for t in topics
    }
    query = sa.select(*log_topics.c["digest", "id"]).where(log_topics.c.digest.in_(wanted))
    known = {row.digest: row.id for row in connection.execute(query)}
    if new := [
        {
            **dict(zip(_FIELDS, topic, strict=False)),
            "digest": digest,
            "words": "\n".join(searchable(field) for field in topic[:-1] if field)
            + (topic[-1] or ""),
        }
        for digest, topic in wanted.items()
        if digest not in known
    ]:
        connection.execute(log_topics.insert(), new)
        known = {row.digest: row.id for row in connection.execute(query)}
    return {topic: known[digest] for digest, topic in wanted.items()}


def note_hours(connection: sa.Connection, times: Iterable[int | None], first: int) -> None:
    """For new entries, numbered from `first`."""
    spans: dict[int, list[int]] = {}
    for number, time in enumerate(times, first):
        if time is not None:
            spans.setdefault(time // HOUR_S, [number, number])[1] = number
    for hour, (earliest, latest) in spans.items():
        extended = log_hours.update().filter_by(hour=hour).values(last=latest)
        if not connection.execute(extended).rowcount:
            connection.execute(log_hours.insert().values(hour=hour, first=earliest, last=latest))


def places(low: int, high: int) -> sa.ColumnElement[bool]:
    """Joins topics to their entries from one number to another."""
    start = log_topics.c.id * sa.literal(SPAN, sa.BigInteger)
    return log.c.place.between(start + low, start + high)


def drop_unused(connection: sa.Connection, dropped: int) -> None:
    connection.execute(log_hours.delete().where(log_hours.c.last <= dropped))
    first = sa.select(log.c.place).where(places(0, SPAN - 1)).order_by(log.c.place).limit(1)
    connection.execute(log_topics.delete().where(first.scalar_subquery().is_(None)))
