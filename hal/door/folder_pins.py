"""A simulated GPIO chip kept in a folder, so that any process can watch and work it.

As on a Raspberry Pi, a line has one holder at a time, and an output stays as it was when its
holder dies. `hal.sim.door` is the other side of these pins.
"""

import errno
import fcntl
import os
import select
import struct
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hal.door.pins import Edge

_CHANGE = struct.Struct("<d?")  # time_s, active
_EDGE = struct.Struct("<dH?")
_EDGES_A_READ = 64


class FolderPins:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._edges = folder / "edges"
        with suppress(FileExistsError):
            os.mkfifo(self._edges, 0o600)

    def output(self, pin: int, active_low: bool = False) -> "_Output":
        return _Output(self._folder / f"output-{pin}")

    def watch(self, debounce_s: Mapping[int, float], pulsed: Sequence[int]) -> "_Watch":
        return _Watch(self, _hold(self._edges, os.O_RDWR))

    def history(self, pin: int) -> list[tuple[float, bool]]:
        """Each time that an output was driven, and whether to its active level."""
        try:
            return list(_CHANGE.iter_unpack((self._folder / f"output-{pin}").read_bytes()))
        except FileNotFoundError:
            return []

    def is_high(self, pin: int) -> bool:
        return not (self._folder / f"grounded-{pin}").exists()

    def drive(self, pin: int, high: bool) -> None:
        grounded = self._folder / f"grounded-{pin}"
        if high:
            grounded.unlink(missing_ok=True)
        else:
            grounded.touch()
        self.send([Edge(time.monotonic(), pin, high)])

    def send(self, edges: Sequence[Edge]) -> None:
        """Edges that nobody is watching for are lost."""
        fd = os.open(self._edges, os.O_RDWR | os.O_NONBLOCK)
        with suppress(BlockingIOError):
            os.write(fd, b"".join(_EDGE.pack(*edge) for edge in edges))
        os.close(fd)


def _hold(path: Path, flags: int) -> int:
    fd = os.open(path, flags, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(fd)
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY)) from None
    return fd


class _Output:
    def __init__(self, path: Path) -> None:
        self._fd = _hold(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.set(False)

    def set(self, active: bool) -> None:
        os.write(self._fd, _CHANGE.pack(time.monotonic(), active))

    def close(self) -> None:
        os.close(self._fd)


class _Watch:
    def __init__(self, pins: FolderPins, fd: int) -> None:
        self.is_high = pins.is_high
        self._fd = fd

    def edges(self, timeout_s: float) -> list[Edge]:
        if not select.select([self._fd], [], [], timeout_s)[0]:
            return []
        data = os.read(self._fd, _EDGES_A_READ * _EDGE.size)
        return [Edge(*fields) for fields in _EDGE.iter_unpack(data)]

    def close(self) -> None:
        os.close(self._fd)
