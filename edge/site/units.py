"""The units that may ask this site's matcher, known by their public keys."""

import time

import sqlalchemy as sa

from edge.link.keys import parse_public_key
from edge.site.database import Database
from edge.site.errors import NotFoundError, SiteError
from edge.site.names import name_key, tidy_name
from edge.site.records import UnitRecord, moment
from edge.site.schema import units

LOCAL_UNIT = "local"

_ADMITTED = units.c.revoked_at.is_(None)


class Units:
    def __init__(self, database: Database) -> None:
        self._database = database

    def admit(self, unit: str, public_key: str) -> None:
        """Admits a new key, or a revoked one again. Names and keys in use are never replaced."""
        name, key = tidy_name(unit), parse_public_key(public_key)
        same_name, same_key = units.c.name_key == name_key(name), units.c.public_key == key
        with self._database.writing() as connection:
            for row in connection.execute(units.select().where(_ADMITTED, same_name | same_key)):
                if (row.name_key, row.public_key) == (name_key(name), key):
                    return
                raise SiteError(
                    f"unit {row.name!r} is admitted with the key {row.public_key}; revoke it first"
                )
            connection.execute(units.delete().where(same_key))
            _insert(connection, name, key)

    def admit_local(self, public_key: str) -> None:
        """Admits the unit that shares the site's folder, once only, so that revoking it lasts."""
        with self._database.writing() as connection:
            known = (units.c.public_key == public_key) | (units.c.name_key == LOCAL_UNIT)
            if connection.scalar(sa.select(units.c.id).where(known)) is None:
                _insert(connection, LOCAL_UNIT, public_key)

    def revoke(self, unit: str) -> None:
        statement = units.update().filter_by(name_key=name_key(unit)).where(_ADMITTED)
        with self._database.writing() as connection:
            if not connection.execute(statement.values(revoked_at=int(time.time()))).rowcount:
                raise NotFoundError(f"no unit named {unit!r} is admitted")

    def name_of(self, public_key: str) -> str | None:
        """None unless the key is admitted now."""
        with self._database.reading() as connection:
            query = sa.select(units.c.name).filter_by(public_key=public_key).where(_ADMITTED)
            name: str | None = connection.scalar(query)
        return name

    def records(self) -> list[UnitRecord]:
        with self._database.reading() as connection:
            rows = connection.execute(units.select().order_by(units.c.name_key, units.c.id)).all()
        return [
            UnitRecord(
                row.name,
                row.public_key,
                moment(row.admitted_at),
                None if row.revoked_at is None else moment(row.revoked_at),
            )
            for row in rows
        ]


def _insert(connection: sa.Connection, name: str, key: str) -> None:
    connection.execute(
        units.insert().values(
            name=name, name_key=name_key(name), public_key=key, admitted_at=int(time.time())
        )
    )
