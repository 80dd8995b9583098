"""What a site does by itself: retention, and watching its space."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
import sqlalchemy as sa

from edge.site.clock import EARLIEST_S, wall_time_s
from edge.site.database import Database
from edge.site.enrolments import lapsed
from edge.site.erasure import Eraser
from edge.site.errors import SiteError
from edge.site.ledger import LedgerFile
from edge.site.log.book import SITE, Logbook
from edge.site.schema import door_enrolments, log, people, site_state, templates
from edge.site.space import Reserve
from edge.site.state import read_state
from hal.errors import StridegateError

INTERVAL_S = 60.0
# Retention follows the wall clock, but no faster than this: a clock that leaps years ahead must not
# erase the log, while a site that was switched off for a while still catches up.
CATCH_UP = 10
NEARLY_FULL = 0.8
ALARMS = ("disk_low", "log_nearly_full")
_SHUTDOWN_S = 0.5  # a round that takes longer is left behind; its steps are transactions
_DAY_S = 86_400
_TRIM_ENTRIES = 5000  # in one transaction

logger = logging.getLogger(__name__)


class Tidied(msgspec.Struct, frozen=True):
    log_entries: int
    people: int  # whose templates were erased


class Upkeep:
    def __init__(
        self, database: Database, log: Logbook, eraser: Eraser, reserve: Reserve, ledger: LedgerFile
    ) -> None:
        self.alarms: tuple[str, ...] = ()  # as of the last round
        self._database = database
        self._log = log
        self._eraser = eraser
        self._reserve = reserve
        self._ledger = ledger

    @contextmanager
    def running(self) -> Iterator[None]:
        """A round now and every minute, on a thread of its own."""
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(_SHUTDOWN_S)

    def _run(self, stop: threading.Event) -> None:
        elapsed_s = 0.0
        while not stop.is_set():
            try:
                self.tidy(CATCH_UP * elapsed_s)
                self._ledger.update()  # with the erasures made on other machines
                self._reserve.refill()
            except (StridegateError, OSError) as error:
                logger.warning("upkeep failed: %s", error)
            stop.wait(elapsed_s := INTERVAL_S)

    def tidy(self, at_most_s: float | None = None) -> Tidied:
        """Applies the limits, `at_most_s` later than last time; by default, as the clock says."""
        self._reserve.make_room()
        with self._database.writing() as connection:
            connection.execute(door_enrolments.delete().where(lapsed()))
            state = read_state(connection)
            now = state.clock_at
            if at_most_s is None:
                if (vouched_s := wall_time_s(EARLIEST_S)) is None:
                    raise SiteError("this machine's clock is not set")
                now = int(vouched_s)
            elif wall_s := wall_time_s(now):
                now = int(max(now, min(wall_s, now + at_most_s))) if now else int(wall_s)
            connection.execute(site_state.update().values(clock_at=now))
        settings = state.settings
        dropped = self._trim(now - settings.log_days * _DAY_S, settings.log_entries)
        self._sound_alarms()
        today = datetime.fromtimestamp(now, ZoneInfo(settings.time_zone)).date()
        ended = people.c.valid_until < today - timedelta(settings.template_days)
        long_ago = now - settings.template_days * _DAY_S
        revoked = people.c.revoked_at.between(EARLIEST_S, long_ago)  # an unset clock gives no age
        # Someone who comes back may well be enrolled before their validity is extended.
        back = people.c.id.in_(
            sa.select(templates.c.person_id).where(templates.c.enrolled_at > long_ago)
        )
        return Tidied(dropped, self._eraser.expire_samples((ended | revoked) & ~back))

    def standing_alarms(self) -> tuple[str, ...]:
        with self._database.reading() as connection:
            limit = read_state(connection).settings.log_entries
            raised = self._reserve.is_low(), self._log.size(connection) > NEARLY_FULL * limit
        return tuple(alarm for alarm, on in zip(ALARMS, raised, strict=True) if on)

    def _trim(self, before: int, keep: int) -> int:
        dropped = 0
        while True:
            with self._database.writing() as connection:
                # Whole days, so that trimming does not fill the log with word of itself.
                count = self._log.trim(connection, before - before % _DAY_S, keep, _TRIM_ENTRIES)
                if dropped and not count:
                    self._log.note(
                        connection, "log_trimmed", detail=f"{dropped} entries", source=SITE
                    )
            if not count:
                return dropped
            dropped += count

    def _sound_alarms(self) -> None:
        self.alarms = self.standing_alarms()
        for alarm in ALARMS:
            kind = "alarm" if alarm in self.alarms else "cleared"
            latest = sa.select(log.c.kind).filter_by(reason=alarm, source=SITE, door=None)
            with self._database.writing() as connection:
                before = connection.scalar(latest.order_by(log.c.number.desc()).limit(1))
                if kind != (before or "cleared"):
                    self._log.note(connection, alarm, kind=kind, source=SITE)
                    logger.warning("%s: %s: %s", self._database.name, kind, alarm)
