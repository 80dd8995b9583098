"""Does a matcher's writing, so that no question waits for the database."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from edge.link.messages import Answer, LinkError
from hal.errors import StridegateError

MAX_WAITING = 4  # for each unit
STUCK_S = 2.0  # a job that takes longer means that the database is not answering

log = logging.getLogger(__name__)


class Clerk:
    """One job at a time, on a thread that a hung database cannot keep from exiting."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[str, Callable[[], Answer], Future[Answer]] | None]
        self._jobs = SimpleQueue()
        self._waiting: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._began_s: float | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="clerk", daemon=True)
        self._thread.start()

    def take(self, unit: str, job: Callable[[], Answer]) -> Future[Answer]:
        if (began_s := self._began_s) and time.monotonic() - began_s > STUCK_S:
            raise LinkError("site_unavailable", "the database is not taking anything in")
        with self._lock:
            if self._waiting[unit] >= MAX_WAITING:
                raise LinkError("rate_limited", f"unit {unit!r} has too much waiting to be stored")
            self._waiting[unit] += 1
        future: Future[Answer] = Future()
        self._jobs.put((unit, job, future))
        return future

    def close(self) -> None:
        """Units send again whatever was not acknowledged."""
        self._closed = True
        self._jobs.put(None)
        self._thread.join(STUCK_S)

    def _run(self) -> None:
        while (taken := self._jobs.get()) and not self._closed:
            self._do(*taken)
            del taken  # it may hold templates

    def _do(self, unit: str, job: Callable[[], Answer], future: Future[Answer]) -> None:
        self._began_s = time.monotonic()
        try:
            future.set_result(job())
        except Exception as error:
            if not isinstance(error, StridegateError):
                log.exception("a request of unit %r failed", unit)
            future.set_exception(error)
        self._began_s = None
        with self._lock:
            self._waiting[unit] -= 1
