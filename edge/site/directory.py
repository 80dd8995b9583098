"""People, groups and rights a page at a time, for sites too large to list."""

from contextlib import suppress
from datetime import date
from itertools import starmap

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.lookup import door_named, group_named
from edge.site.names import name_key
from edge.site.records import Grant
from edge.site.schema import badges, doors, grants, groups, memberships, people, templates
from edge.site.spelling import parse_card

_FEW = 1000


class Listed(msgspec.Struct, frozen=True):
    person: str
    samples: int
    badges: int
    badge_only: bool
    revoked: bool
    valid_from: date | None
    valid_until: date | None


class PeoplePage(msgspec.Struct, frozen=True):
    people: list[Listed]
    next: str | None  # the `after` of the following page


class GroupSummary(msgspec.Struct, frozen=True):
    group: str
    members: int
    grants: list[Grant]


class Directory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(people)) or 0

    def people(
        self, search: str, group: str | None, door: str | None, after: str, limit: int
    ) -> PeoplePage:
        """In name order. `search` is words of a name or a card; `door` is a right of their own."""
        held = (
            sa.select(sa.func.count()).where(table.c.person_id == people.c.id).scalar_subquery()
            for table in (templates, badges)
        )
        terms = people.c.badge_only, people.c.revoked_at.is_not(None)
        chosen = sa.select(people.c.id).where(people.c.name_key > name_key(after), _found(search))
        with self._database.reading() as connection:
            if group is not None:
                group_id = group_named(connection, group).id
                chosen = chosen.where(_among(connection, memberships.c.group_id, group_id))
            if door is not None:
                door_id = door_named(connection, door).id
                chosen = chosen.where(_among(connection, grants.c.door_id, door_id))
            ids = connection.scalars(chosen.order_by(people.c.name_key).limit(limit + 1)).all()
            query = sa.select(
                people.c.name, *held, *terms, people.c.valid_from, people.c.valid_until
            )
            rows = connection.execute(query.where(people.c.id.in_(ids)).order_by(people.c.name_key))
            listed = list(starmap(Listed, rows))
        return PeoplePage(listed[:limit], listed[limit - 1].person if listed[limit:] else None)

    def groups(self) -> list[GroupSummary]:
        size = sa.select(sa.func.count()).where(memberships.c.group_id == groups.c.id)
        sized = sa.select(groups.c.name, size.scalar_subquery()).order_by(groups.c.name_key)
        rights = sa.select(doors.c.name, grants.c.schedule, groups.c.name)
        rights = rights.select_from(groups.join(grants).join(doors)).order_by(doors.c.name_key)
        with self._database.reading() as connection:
            found = {
                name: GroupSummary(name, count, []) for name, count in connection.execute(sized)
            }
            for door, schedule, group in connection.execute(rights):
                found[group].grants.append(Grant(door, schedule, None, group))
        return list(found.values())


def _among(
    connection: sa.Connection, key: sa.ColumnElement[int], value: int
) -> sa.ColumnElement[bool]:
    """The people who have a row with that value in that column.

    A few are sorted. Many are met soon by going through everybody in order.
    """
    person_id = key.table.c.person_id
    few = connection.scalars(sa.select(person_id).where(key == value).limit(_FEW + 1)).all()
    if len(few) <= _FEW:
        return people.c.id.in_([own for own in few if own is not None])
    # "+ 0" leaves the planner only the index by person.
    return sa.exists().where(person_id == people.c.id + 0, key + 0 == value)


def _found(search: str) -> sa.ColumnElement[bool]:
    words = (people.c.name_key.contains(word, autoescape=True) for word in name_key(search).split())
    found = sa.and_(sa.true(), *words)
    with suppress(SiteError):  # not a card
        holder = sa.select(badges.c.person_id).filter_by(card=str(parse_card(search)))
        found |= people.c.id.in_(holder)
    return found
