"""The thread that keeps one part of a door going."""

import threading
import time
from collections.abc import Callable

from hal.door.events import Health, Part, Report

_RETRY_S = 0.5
_SHUTDOWN_S = 0.5


class Worker:
    """Calls `serve` again whenever it returns or fails, until closed. Reports changes of health."""

    def __init__(self, part: Part, device: str, serve: Callable[[], None], report: Report) -> None:
        self.closing = threading.Event()
        self._part = part
        self._device = device
        self._serve = serve
        self._report = report
        self._fault: str | None = None
        self._thread = threading.Thread(target=self._run, name=f"door {part}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def set_fault(self, cause: str | None) -> None:
        fault = cause and f"{self._device}: {cause}"
        if fault != self._fault and not self.closing.is_set():
            self._fault = fault
            self._report(Health(time.monotonic(), self._part, fault))

    def close(self) -> None:
        """Does not wait for a driver that blocks."""
        self.closing.set()
        self._thread.join(_SHUTDOWN_S)

    def _run(self) -> None:
        while not self.closing.is_set():
            try:
                self._serve()
            except Exception as error:  # whatever a driver raises, the part must come back
                self.set_fault(cause_of(error))
                self.closing.wait(_RETRY_S)


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or repr(error)
