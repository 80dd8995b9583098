"""The process that owns the relay line and gives only bounded pulses. `hal.door.lock` starts it.

Its standard input is a socket to the service. It locks when a pulse ends and when that socket
closes, which the kernel sees to however the service dies.
"""

import ctypes
import errno
import os
import select
import signal
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path

from hal.door.pins import Output, Pins, open_pins
from hal.door.worker import cause_of

REQUEST = struct.Struct("<dd")  # when it was sent; seconds to unlock for, or 0 to ask for an answer
DONE = b"done"  # any other answer is the cause of a refusal

REQUEST_LIFE_S = 0.5
WAKE_S = 0.1
REST_S = 0.05  # between two pulses, so that the timed relay outside sees a new edge
_BUSY_PATIENCE_S = 2.0  # the guard of the previous run may still be leaving


def serve(service: socket.socket, relay: Output, longest_s: float) -> None:
    waker = _Waker()
    began_s = 0.0
    until_s: float | None = None
    service.send(DONE)
    while True:
        waker.arm()
        if until_s is not None and time.monotonic() >= until_s:
            relay.set(False)
            until_s = None
        wait_s = None if until_s is None else max(0.0, until_s - time.monotonic())
        if not select.select([service], [], [], wait_s)[0]:
            continue
        if not (request := service.recv(REQUEST.size)):
            return
        sent_s, seconds = REQUEST.unpack(request)
        if seconds > 0:
            if time.monotonic() - sent_s > REQUEST_LIFE_S:
                service.send(b"the request to unlock came too late")
                continue
            seconds = min(seconds, longest_s)
            if until_s is not None and time.monotonic() + seconds > began_s + longest_s:
                relay.set(False)
                until_s = None
                time.sleep(REST_S)
            if until_s is None:
                began_s = until_s = time.monotonic()
                relay.set(True)
            until_s = min(max(until_s, time.monotonic() + seconds), began_s + longest_s)
        service.send(DONE)


class _Waker:
    """A kernel timer that sends this process SIGCONT, so that SIGSTOP holds it only for WAKE_S."""

    def __init__(self) -> None:
        signal.signal(signal.SIGCONT, lambda *_: None)  # a timer whose signal is ignored may stop
        self._librt = ctypes.CDLL("librt.so.1", use_errno=True)
        self._timer = ctypes.c_void_p()
        sigevent = struct.pack("Pii", 0, signal.SIGCONT, 0).ljust(64, b"\0")  # 0: SIGEV_SIGNAL
        if self._librt.timer_create(time.CLOCK_MONOTONIC, sigevent, ctypes.byref(self._timer)):
            raise OSError(ctypes.get_errno(), "the kernel gave the guard no timer")

    def arm(self) -> None:
        period = struct.pack("ll", 0, int(WAKE_S * 1e9))
        self._librt.timer_settime(self._timer, 0, period + period, None)


def _take_line(pins: Pins, pin: int, active_low: bool) -> Output:
    deadline_s = time.monotonic() + _BUSY_PATIENCE_S
    while True:
        try:
            return pins.output(pin, active_low)
        except OSError as error:
            if error.errno != errno.EBUSY or time.monotonic() > deadline_s:
                raise
        time.sleep(0.02)


def arguments(chip: str | Path, pin: int, active_low: bool, longest_s: float) -> list[str]:
    kind = "folder" if isinstance(chip, Path) else "label"
    return [kind, os.fspath(chip), str(pin), "low" if active_low else "high", str(longest_s)]


def main(kind: str, chip: str, pin: str, active: str, longest_s: str) -> None:
    # A signal meant for the whole service must not end the guard first, in the middle of a pulse.
    signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals() - {signal.SIGCONT})
    service = socket.socket(fileno=0)
    service.setblocking(False)
    try:
        pins = open_pins(Path(chip) if kind == "folder" else chip)
        relay = _take_line(pins, int(pin), active == "low")
        try:
            serve(service, relay, float(longest_s))
        finally:
            relay.set(False)
            relay.close()
    except ConnectionError:
        return
    except OSError as error:
        with suppress(OSError):
            service.send(cause_of(error).encode())
        raise SystemExit(1) from error
