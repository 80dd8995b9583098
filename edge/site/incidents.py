"""What in the log needs an operator: alarms that still stand, and entries that people dispute."""

import threading
from collections.abc import Iterable
from datetime import datetime

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import NotFoundError, SiteError
from edge.site.log.book import Logbook, Person
from edge.site.log.chain import last_number
from edge.site.records import moment
from edge.site.schema import log, people

NOT_ME = "not_me"
DISPUTABLE = ("granted", "refused", "observed")

_ACKNOWLEDGED = "alarm_acknowledged"


class Alarm(msgspec.Struct, frozen=True):
    number: int  # of the entry that raised it
    time: datetime
    reason: str
    door: str | None


class Incidents:
    def __init__(self, database: Database, log: Logbook) -> None:
        self._database = database
        self._log = log
        self._lock = threading.Lock()
        self._read_through = 0
        self._standing: dict[tuple[str | None, str], Alarm] = {}

    def alarms(self) -> list[Alarm]:
        """Neither cleared nor acknowledged; newest first. Reads only what is new to this object."""
        with self._lock, self._database.reading() as connection:
            if (last := last_number(connection)) < self._read_through:  # the site was restored
                self._read_through, self._standing = 0, {}
            new = log.c.number.between(self._read_through + 1, last)
            changes = (
                (log.c.kind == "alarm", log.c.reason),
                (log.c.kind == "cleared", log.c.reason),
                (log.c.reason == _ACKNOWLEDGED, log.c.detail),
            )
            latest = [
                connection.execute(
                    sa.select(sa.func.max(log.c.number), log.c.door, code)
                    .where(new, which)
                    .group_by(log.c.door, code)
                ).all()
                for which, code in changes
            ]
            raised = {number for number, _, _ in latest[0]}
            for number, door, reason in sorted(tuple(row) for rows in latest for row in rows):
                self._standing.pop((door, reason), None)
                if number in raised:
                    when = sa.select(sa.func.coalesce(log.c.time, log.c.recorded_at))
                    at = connection.scalar(when.where(log.c.number == number)) or 0
                    self._standing[door, reason] = Alarm(number, moment(at), reason, door)
            self._read_through = last
            return list(reversed(self._standing.values()))

    def acknowledge(self, number: int) -> None:
        """Takes an alarm off the list until it is raised again. The door is told nothing."""
        alarm = next((alarm for alarm in self.alarms() if alarm.number == number), None)
        if alarm is None:
            raise NotFoundError(f"entry {number} is not an alarm that still stands")
        with self._database.writing() as connection:
            self._log.note(connection, _ACKNOWLEDGED, door=alarm.door, detail=alarm.reason)

    def dispute(self, number: int) -> None:
        """Records that the person named in an entry says that it was not them."""
        named = sa.select(people.c.id, people.c.name, log.c.door).where(
            log.c.number == number, log.c.kind.in_(DISPUTABLE), people.c.id == log.c.person_id
        )
        with self._database.writing() as connection:
            if (row := connection.execute(named).first()) is None:
                raise SiteError(f"entry {number} is not a door's decision about a person")
            if not _disputed(connection, [number]):
                person = Person(row.id, row.name)
                self._log.note(connection, NOT_ME, person, door=row.door, detail=f"entry {number}")

    def disputed(self, numbers: Iterable[int]) -> list[int]:
        with self._database.reading() as connection:
            return _disputed(connection, numbers)


def _disputed(connection: sa.Connection, numbers: Iterable[int]) -> list[int]:
    by_detail = {f"entry {number}": number for number in numbers}
    query = sa.select(log.c.detail).filter_by(reason=NOT_ME).where(log.c.detail.in_(by_detail))
    return [by_detail[detail] for detail in connection.scalars(query)]
