"""Names each finished pass, for commissioning. No verdict here has any part in opening a door."""

import logging
import queue
import time
from collections.abc import Callable

import msgspec

from edge.unit.authority import Authority
from edge.unit.watching import Passed
from edge.verdict import Decision, Verdict

MAX_WAITING_PASSES = 256
LONGEST_WAIT_S = 10.0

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


class Monitor:
    """Gives `report` one verdict for each pass, in order."""

    def __init__(self, authority: Authority, report: Callable[[PassVerdict], None]) -> None:
        self._authority, self._report = authority, report
        self._waiting: queue.Queue[tuple[Passed, float]] = queue.Queue(MAX_WAITING_PASSES)

    def submit(self, passed: Passed) -> None:
        """Never blocks."""
        try:
            self._waiting.put_nowait((passed, time.monotonic() + LONGEST_WAIT_S))
        except queue.Full:
            log.warning("a pass was dropped: verdicts are not being taken")

    def decide_next(self, timeout_s: float) -> bool:
        """False if no pass came in that time."""
        try:
            passed, due_s = self._waiting.get(timeout=timeout_s)
        except queue.Empty:
            return False
        seen = passed.sighting
        if not seen.templates:
            verdict = Verdict("no_sample", None, seen.reason or "no_template")
        elif time.monotonic() > due_s:
            verdict = Verdict("unknown", None, "matcher_timeout")
        else:
            verdict = self._authority.identify(seen.templates)
        outcome = verdict.decision, verdict.person, verdict.reason
        self._report(PassVerdict(passed.sensor, seen.track, seen.start_s, seen.end_s, *outcome))
        return True
