"""The service's side of the relay: it asks the guard for pulses, and replaces a guard that fails.

Each of the two processes locks the door if the other dies or hangs.
"""

import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from hal.door import guard
from hal.door.events import Report
from hal.door.pins import open_pins
from hal.door.wiring import Relay
from hal.door.worker import Worker, cause_of
from hal.errors import DeviceError

_RUN = "import sys; from hal.door.guard import main; main(*sys.argv[1:])"
_START_S = 20.0
_ANSWER_S = 1.0
_CHECK_EVERY_S = 0.25
_EXIT_S = 0.5


class Lock:
    def __init__(self, chip: str | Path, relay: Relay, report: Report) -> None:
        self._chip, self._relay = chip, relay
        self._name = f"the relay on pin {relay.pin}"
        self._turn = threading.Lock()  # one request at a time
        self._guard: _Guard | None = _Guard(chip, relay)
        self._worker = Worker("lock", self._name, self._supervise, report)
        self._worker.start()

    def unlock(self, seconds: float) -> None:
        """Returns once the line is driven."""
        with self._turn:
            if self._guard is None:
                raise DeviceError(f"{self._name}: its guard is not running")
            try:
                self._guard.ask(seconds)
            except OSError as error:
                raise DeviceError(f"{self._name}: {cause_of(error)}") from error

    def close(self) -> None:
        self._worker.closing.set()
        self._dismiss()
        self._worker.close()

    def _supervise(self) -> None:
        current = self._guard or _Guard(self._chip, self._relay)
        self._guard = current
        self._worker.set_fault(None)
        try:
            while not self._worker.closing.is_set():
                current.wait_for_exit(_CHECK_EVERY_S)
                with self._turn:
                    current.ask(0)
        finally:
            self._dismiss()

    def _dismiss(self) -> None:
        with self._turn:
            current, self._guard = self._guard, None
            if current and not current.end():
                with suppress(OSError):  # the next guard reports a line that cannot be had
                    open_pins(self._chip).output(self._relay.pin, self._relay.active_low).close()


class _Guard:
    def __init__(self, chip: str | Path, relay: Relay) -> None:
        arguments = guard.arguments(chip, relay.pin, relay.active_low, relay.longest_unlock_s)
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _RUN, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # out of reach of signals to the service's process group
            )
        self._hang_up = select.poll()
        self._hang_up.register(self._socket, select.POLLHUP)
        try:
            self._await_answer(_START_S)
        except OSError as error:
            self.end()
            raise OSError(error.errno, f"pin {relay.pin}: {cause_of(error)}") from error

    def ask(self, seconds: float) -> None:
        try:
            self._socket.send(guard.REQUEST.pack(time.monotonic(), seconds))
            self._await_answer(_ANSWER_S)
        except ConnectionError as error:
            raise OSError("its guard has died") from error

    def wait_for_exit(self, timeout_s: float) -> None:
        self._hang_up.poll(1000 * timeout_s)

    def end(self) -> bool:
        """Whether the guard left in good order, having locked."""
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        for _ in range(2):
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(_EXIT_S) == 0
            self._process.kill()
        return False

    def _await_answer(self, timeout_s: float) -> None:
        self._socket.settimeout(timeout_s)
        try:
            answer = self._socket.recv(1024)
        except TimeoutError:
            self._process.kill()  # or its answer would be taken for that to the next request
            raise OSError("its guard does not answer") from None
        if answer != guard.DONE:
            raise OSError(answer.decode(errors="replace") or "its guard has died")
