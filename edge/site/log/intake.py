"""Takes a unit's events into the log, each exactly once."""

from collections.abc import Sequence
from itertools import groupby

import sqlalchemy as sa

from edge.link.messages import Event
from edge.site.log.book import Logbook, NewEntry, Person
from edge.site.schema import badges, people, streams
from edge.site.units import Posting


def take_events(
    connection: sa.Connection, log: Logbook, unit: Posting, events: Sequence[Event]
) -> None:
    entries = []
    named, carded = _owners(connection, unit, events)
    for stream, run in groupby(events, lambda event: event.stream):
        logged = connection.scalar(sa.select(streams.c.position).filter_by(id=stream))
        for event in run:
            if logged is not None and event.position <= logged:
                continue  # the unit never heard that it had arrived
            person = named.get(event.person) if event.person else carded.get(event.card)
            # What was queued before an erasure must not bring the name or the card back.
            suspect = event.person or (event.card is not None and unit.erasure_due is not None)
            erased = bool(suspect) and person is None
            # PostgreSQL stores no NUL, and an event that it refused would hold up all after it.
            kind, reason = (code.replace("\0", "\ufffd") for code in (event.kind, event.reason))
            facts = event.time, kind, reason, unit.door, unit.name
            entries.append(NewEntry(*facts, None, person, None if erased else event.card, erased))
            logged = event.position
        connection.execute(streams.delete().filter_by(id=stream))
        connection.execute(streams.insert().values(id=stream, position=logged))
    if entries:
        log.append(connection, entries)


def _owners(
    connection: sa.Connection, unit: Posting, events: Sequence[Event]
) -> tuple[dict[bytes, Person], dict[int | None, Person]]:
    """By name digest, and by card."""
    known = sa.select(people.c.id, people.c.name)
    if unit.erasure_due is not None:  # a newcomer may have an erased person's name
        known = known.where(people.c.added_in < unit.erasure_due)
    digests = {event.person for event in events if event.person}
    cards = {str(event.card) for event in events if not event.person and event.card is not None}
    by_name = known.add_columns(people.c.name_digest).where(people.c.name_digest.in_(digests))
    by_card = known.add_columns(badges.c.card).join(badges).where(badges.c.card.in_(cards))
    return (
        {row.name_digest: Person(row.id, row.name) for row in connection.execute(by_name)},
        {int(row.card): Person(row.id, row.name) for row in connection.execute(by_card)},
    )
