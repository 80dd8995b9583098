"""The Authority itself: a replica and an event queue, kept in step with a site along a line."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from edge.access.events import DoorEvent
from edge.access.roster import Roster
from edge.link.messages import (
    MAX_TEMPLATES,
    Done,
    Identify,
    LinkError,
    OpenEnrolment,
    Outcome,
    Report,
    Submit,
)
from edge.query import Query
from edge.site.space import Reserve
from edge.template import Template
from edge.unit.authority.event_queue import EventQueue
from edge.unit.authority.line import Line
from edge.unit.authority.replica import Replica
from edge.verdict import Verdict
from hal.errors import StridegateError

DEFAULT_MAX_AGE_S = 72 * 3600.0  # a long weekend
SYNC_INTERVAL_S = 0.4
NEARLY_FULL = 0.5  # of the queue
_ENROLMENT_HEARD_S = 5.0  # an enrolment is over when the site has not spoken of it for this long
_SHUTDOWN_S = 0.5

log = logging.getLogger(__name__)


class Follower:
    """See Authority for what each method promises."""

    def __init__(self, line: Line, replica: Replica, queue: EventQueue, disk: Reserve) -> None:
        self._line = line
        self._replica = replica
        self._queue = queue
        self._disk = disk
        self._own_alarms: frozenset[str] = frozenset()
        self._site_alarms: frozenset[str] = frozenset()
        self._enrolment: tuple[OpenEnrolment | None, float] = None, 0.0
        self._erasure: tuple[int, int] | None = None  # with the queue's position when it was heard
        self._faults: dict[str, str] = {}  # by step
        self._closing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="authority", daemon=True)

    def start(self, in_step: bool) -> None:
        """`in_step` waits for the site's first word."""
        if in_step:
            self._attempt(self._follow)
        self._thread.start()

    def roster(self) -> Roster | str:
        people = self._replica.people()
        return people if isinstance(people, str) else people.roster

    def now(self) -> datetime | None:
        time_s = self._replica.time_s()
        return None if time_s is None else datetime.fromtimestamp(time_s, UTC)

    def alarms(self) -> frozenset[str]:
        return self._own_alarms | self._site_alarms

    def answer(self, query: Query, deadline_s: float) -> Verdict:
        if isinstance(people := self._replica.people(), str):
            return Verdict("unknown", None, people)
        outcome = self._line.ask(query, deadline_s) or people.answer(query)
        if time.monotonic() >= deadline_s:
            return Verdict("unknown", None, "verdict_expired")
        return Verdict(outcome.decision, outcome.person, outcome.reason)

    def identify(self, templates: Sequence[Template]) -> Verdict:
        try:
            outcome = self._line.exchange(Identify(tuple(templates)), Outcome)
        except StridegateError as error:
            reason = error.reason if isinstance(error, LinkError) else "matcher_fault"
            return Verdict("unknown", None, reason)
        return Verdict(outcome.decision, outcome.person, outcome.reason)

    def record(self, event: DoorEvent) -> None:
        self._queue.put(event, self._replica.time_s())
        self._wake.set()

    def enrolment(self) -> OpenEnrolment | None:
        enrolment, until_s = self._enrolment
        return enrolment if time.monotonic() < until_s else None

    def submit_enrolment(
        self, enrolment: OpenEnrolment, templates: Sequence[Template], needs: Sequence[str]
    ) -> None:
        for start in range(0, max(len(templates), 1), MAX_TEMPLATES):
            end = start + MAX_TEMPLATES
            still = tuple(needs) if end >= len(templates) else ("more_samples",)
            self._line.exchange(Submit(enrolment.id, tuple(templates[start:end]), still), Done)
        if not needs:
            self._enrolment = None, 0.0

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._line.close()
        self._thread.join(_SHUTDOWN_S)
        self._queue.close()

    def _run(self) -> None:
        sync_at_s, sending = 0.0, True
        while not self._closing:
            self._wake.clear()
            if time.monotonic() >= sync_at_s:
                sync_at_s, sending = time.monotonic() + SYNC_INTERVAL_S, True
                self._attempt(self._follow)
                self._attempt(self._look_after_storage)
            if sending and len(self._queue):
                sending = self._attempt(self._send)
            else:
                self._wake.wait(max(0.0, sync_at_s - time.monotonic()))

    def _attempt(self, step: Callable[[], None]) -> bool:
        """No fault may end the thread. Each is logged when it begins."""
        name = step.__name__
        try:
            step()
        except Exception as error:
            if not self._closing and str(error) not in self._faults.values():
                log.warning("%s", error, exc_info=not isinstance(error, StridegateError))
            self._faults[name] = str(error)
            return False
        if (fault := self._faults.pop(name, None)) and fault not in self._faults.values():
            log.info("no longer so: %s", fault)
        return True

    def _follow(self) -> None:
        erasure, position = self._erasure or (0, 0)
        settled = erasure if self._queue.oldest_position >= position else 0
        try:
            status = self._replica.follow(self._line, settled)
        except LinkError as error:
            if error.reason in ("unit_not_admitted", "unit_has_no_door"):
                self._replica.discard(error.reason)
            raise
        if status is None:
            return
        self._site_alarms = frozenset(status.alarms)
        self._enrolment = status.enrolment, time.monotonic() + _ENROLMENT_HEARD_S
        if status.erasure is None:
            self._erasure = None
        elif status.erasure != erasure:
            self._replica.keep(scrub=True)
            self._erasure = status.erasure, self._queue.next_position
        self._replica.keep()
        self._line.keep_ready()

    def _send(self) -> None:
        if events := self._queue.oldest():
            self._line.exchange(Report(events), Done)
            self._queue.acknowledge(len(events))

    def _look_after_storage(self) -> None:
        self._replica.keep()
        # An alarm clears well below where it was raised, so that it does not flutter.
        share = NEARLY_FULL / (2 if "queue_nearly_full" in self._own_alarms else 1)
        states = {
            "queue_nearly_full": len(self._queue) > share * self._queue.capacity,
            "unit_disk_low": self._disk.is_low(),
            "copy_not_saved": self._replica.unsaved,
        }
        before, self._own_alarms = self._own_alarms, frozenset(a for a in states if states[a])
        for alarm in sorted(before ^ self._own_alarms):
            self.record(DoorEvent("alarm" if states[alarm] else "cleared", alarm))
        if self._queue.unreadable:
            self.record(DoorEvent("fault", "queued_events_unreadable"))
            self._queue.unreadable = 0
