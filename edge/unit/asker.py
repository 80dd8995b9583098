"""Takes finished passes to the matcher, on a thread apart from every frame loop."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

import msgspec

from edge.link.client import CancelledError, LinkClient
from edge.link.messages import Ask, LinkError, Outcome
from edge.query import Query
from edge.unit.sighting import Sighting
from edge.verdict import Decision

MAX_WAITING_PASSES = 256
PING_INTERVAL_S = 2.0
_IDLE_CHECK_S = 0.1

log = logging.getLogger(__name__)


class PassVerdict(msgspec.Struct, frozen=True):
    """What became of one pass. The times are the sensor's."""

    sensor: str
    track: int
    start_s: float
    end_s: float
    decision: Decision
    person: str | None
    reason: str


class Asker:
    """Gives `report` one verdict for each pass, in order, within `deadline_s` of its submission."""

    def __init__(
        self, client: LinkClient, report: Callable[[PassVerdict], None], deadline_s: float
    ) -> None:
        self.dropped = 0
        self._client = client
        self._report = report
        self._deadline_s = deadline_s
        self._waiting: queue.Queue[tuple[str, Sighting, float]] = queue.Queue(MAX_WAITING_PASSES)
        self._link_state = ""

    def submit(self, sensor: str, sighting: Sighting) -> None:
        """Never blocks."""
        try:
            self._waiting.put_nowait((sensor, sighting, time.monotonic() + self._deadline_s))
        except queue.Full:
            self.dropped += 1

    def run(self, stop: threading.Event, no_more: threading.Event) -> None:
        """Returns at once on `stop`; on `no_more`, when every pass has its verdict."""

        def wanted_elsewhere() -> bool:
            return stop.is_set() or no_more.is_set() or not self._waiting.empty()

        ping_at_s = time.monotonic()
        with closing(self._client), suppress(CancelledError):
            while not stop.is_set() and not (no_more.is_set() and self._waiting.empty()):
                if time.monotonic() >= ping_at_s:
                    self._ping(wanted_elsewhere)
                    ping_at_s = time.monotonic() + PING_INTERVAL_S
                try:
                    sensor, seen, due_s = self._waiting.get(timeout=_IDLE_CHECK_S)
                except queue.Empty:
                    continue
                outcome = msgspec.structs.astuple(self._decide(seen, due_s, stop))
                self._report(PassVerdict(sensor, seen.track, seen.start_s, seen.end_s, *outcome))

    def _decide(self, sighting: Sighting, due_s: float, stop: threading.Event) -> Outcome:
        if not sighting.templates:
            return Outcome("no_sample", None, sighting.reason or "no_template")
        if (left_s := due_s - time.monotonic()) <= 0:
            return Outcome("unknown", None, "matcher_timeout")
        try:
            outcome = self._client.ask(Ask(Query(sighting.templates)), left_s, stop.is_set)
        except LinkError as error:
            self._note(error)
            return Outcome("unknown", None, error.reason)
        self._note(None)
        return outcome

    def _ping(self, cancelled: Callable[[], bool]) -> None:
        """Keeps a connection ready, and names a fault before anybody walks up."""
        try:
            self._client.ping(self._deadline_s, cancelled)
        except CancelledError:
            return
        except LinkError as error:
            self._note(error)
        else:
            self._note(None)

    def _note(self, fault: LinkError | None) -> None:
        state = str(fault or f"the matcher at {self._client.address} is answering")
        if state != self._link_state:
            self._link_state = state
            log.log(logging.WARNING if fault else logging.INFO, "%s", state)
