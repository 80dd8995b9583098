"""What tests of the console, its API and its webhooks share."""

import time

from edge.site.log.book import NewEntry
from edge.site.lookup import person_named

PASSWORD = "correct horse battery"


def happen(site, kind, reason, person=None, door="Front"):
    """Logs an event as a door's unit would, and returns its number."""
    with site.database.writing() as connection:
        who = person and person_named(connection, person)
        entry = NewEntry(int(time.time()), kind, reason, door, door or "site", None, who)
        site.logbook.append(connection, [entry])
    return next(site.log.entries(last=1)).number


def last_entry(site, reason):
    return [entry for entry in site.log.entries() if entry.reason == reason][-1]
