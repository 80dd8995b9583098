"""What in the log needs an operator: alarms that still stand, and entries that people dispute."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import NotFoundError, SiteError
from edge.site.log.book import Logbook, Person
from edge.site.log.index import SPAN, places
from edge.site.records import moment
from edge.site.schema import log, log_topics, people

NOT_ME = "not_me"
DISPUTABLE = ("granted", "refused", "observed")

_ACKNOWLEDGED = "alarm_acknowledged"

# The last entry of each topic that raises or ends an alarm, however long the log is.
_LAST_OF_TOPIC = sa.select(sa.func.max(log.c.place) % SPAN).where(places(0, SPAN - 1))
_LASTS = sa.select(_LAST_OF_TOPIC.correlate(log_topics).scalar_subquery()).where(
    log_topics.c.kind.in_(("alarm", "cleared")) | (log_topics.c.reason == _ACKNOWLEDGED)
)
_LATEST = (
    sa.select(log.c.number, sa.func.coalesce(log.c.time, log.c.recorded_at))
    .add_columns(*log.c["kind", "reason", "door", "detail"])
    .where(log.c.number.in_(_LASTS))
    .order_by(log.c.number)
)


class Alarm(msgspec.Struct, frozen=True):
    number: int  # of the entry that raised it
    time: datetime
    reason: str
    door: str | None


class Incidents:
    def __init__(self, database: Database, log: Logbook) -> None:
        self._database = database
        self._log = log

    def alarms(self) -> list[Alarm]:
        """Those neither cleared nor acknowledged, newest first."""
        standing: dict[tuple[str | None, str], Alarm] = {}
        with self._database.reading() as connection:
            for number, at, kind, reason, door, detail in connection.execute(_LATEST):
                standing.pop((door, detail if reason == _ACKNOWLEDGED else reason), None)
                if kind == "alarm":
                    standing[door, reason] = Alarm(number, moment(at), reason, door)
        return list(reversed(standing.values()))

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
