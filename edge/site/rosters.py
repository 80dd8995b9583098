"""Works out what one door is told."""

from collections import defaultdict
from functools import cache

import sqlalchemy as sa

from edge.access.roster import Holder, Roster, Window
from edge.site.database import Database
from edge.site.gallery import Gallery
from edge.site.lookup import Named, door_named
from edge.site.parcels import DoorParcels, Member
from edge.site.schema import badges, grants, memberships, people
from edge.site.spelling import merged, parse_schedule
from edge.site.state import read_state

RECOGNISED = ~people.c.badge_only, people.c.revoked_at.is_(None)


class Rosters:
    def __init__(self, database: Database, gallery: Gallery) -> None:
        self._database = database
        self._gallery = gallery

    def roster(self, door: str | None = None) -> Roster:
        with self._database.writing() as connection:  # the first door may have to be added
            found = door_named(connection, door)
            time_zone = read_state(connection).settings.time_zone
            return Roster(found.name, time_zone, tuple(_holders(connection, found.id)))

    def parcels(
        self, connection: sa.Connection, door: Named, false_accept_rate: float | None
    ) -> DoorParcels:
        """Templates go only to a door that may recognise their owner."""
        samples = defaultdict(list)
        here = people.c.id.in_(sa.select(_granted(door.id).c.person_id))
        for name, template in self._gallery.samples(connection, here, *RECOGNISED):
            samples[name].append(template)
        members = [Member(h, tuple(samples[h.person])) for h in _holders(connection, door.id)]
        time_zone = read_state(connection).settings.time_zone
        calibrations = self._gallery.calibrations(connection)
        return DoorParcels.pack(door.name, time_zone, false_accept_rate, members, calibrations)


def _granted(door_id: int) -> sa.Subquery:
    """A row for each way in which a person has a right to the door."""
    person_id = sa.func.coalesce(grants.c.person_id, memberships.c.person_id).label("person_id")
    members = grants.outerjoin(memberships, memberships.c.group_id == grants.c.group_id)
    query = sa.select(person_id, grants.c.schedule).select_from(members)
    return query.where(grants.c.door_id == door_id).subquery()


def _holders(connection: sa.Connection, door_id: int) -> list[Holder]:
    granted = _granted(door_id)
    here = sa.select(granted.c.person_id)
    schedules, cards = defaultdict(set), defaultdict(list)
    for person_id, schedule in connection.execute(sa.select(granted)):
        schedules[person_id].add(schedule)
    issued = badges.select().where(badges.c.person_id.in_(here)).order_by(badges.c.id)
    for badge in connection.execute(issued):
        cards[badge.person_id].append(int(badge.card))
    windows = cache(_windows)
    listed = people.select().where(people.c.id.in_(here)).order_by(people.c.name_key)
    return [
        Holder(
            row.name,
            tuple(cards[row.id]),
            windows(frozenset(schedules[row.id])),
            row.valid_from,
            row.valid_until,
            row.badge_only,
            row.revoked_at is not None,
        )
        for row in connection.execute(listed)
    ]


def _windows(schedules: frozenset[str]) -> tuple[Window, ...] | None:
    """Whenever any of them allows."""
    each = [parse_schedule(schedule) for schedule in schedules]
    return None if None in each else merged(window for own in each for window in own or ())
