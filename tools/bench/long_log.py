"""Fills a site's log with a simulated year at the doors, which verifies like any other."""

import random
import time

import sqlalchemy as sa

from edge.site.log.book import NewEntry, Person
from edge.site.schema import doors, log, people
from edge.site.store import Site

YEAR_S = 365 * 86_400

_BATCH = 20_000
# Kind, reason, whether it names someone, and how common it is.
_EVENTS = {
    ("granted", "recognised", True): 7000,
    ("granted", "badge", True): 2000,
    ("refused", "unknown", False): 700,
    ("refused", "outside_schedule", True): 280,
    ("alarm", "held_open", False): 10,
    ("cleared", "held_open", False): 9,
    ("alarm", "tailgating", True): 1,
}


def fill_log(site: Site, entries: int, seed: int = 0) -> None:
    """With the site's own doors and people, so add those first. Nothing else may use it."""
    chance, start_s = random.Random(seed), int(time.time()) - YEAR_S
    with site.database.writing(lengthy=True) as connection:
        places = connection.scalars(sa.select(doors.c.name)).all() or ["Main"]
        known = [Person(*row) for row in connection.execute(sa.select(*people.c["id", "name"]))]
        for index in log.indexes:  # far quicker to build at the end
            index.drop(connection)
        for first in range(0, entries, _BATCH):
            count = min(_BATCH, entries - first)
            drawn = zip(
                (start_s + n * YEAR_S // entries for n in range(first, first + count)),
                chance.choices(list(_EVENTS), list(_EVENTS.values()), k=count),
                chance.choices(places, k=count),
                chance.choices(known or [None], k=count),
                strict=True,
            )
            batch = [
                NewEntry(at_s, kind, reason, door, door, None, person if named else None)
                for at_s, (kind, reason, named), door, person in drawn
            ]
            site.logbook.append(connection, batch)
        for index in log.indexes:
            index.create(connection)
    if site.database.backend.engine.name == "postgresql":  # as its autovacuum would have by now
        with site.database.backend.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
