"""Disk space that is held back for the log."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 32 << 20
LOW_BYTES = 128 << 20
_STEP_BYTES = 2 << 20  # enough for any one transaction of events, with its journal


class Reserve:
    """A file of nothing, which shrinks to make room when the disk is full."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def is_low(self) -> bool:
        return self._free_bytes() < LOW_BYTES

    def refill(self) -> None:
        held = self._held_bytes()
        wanted = min(RESERVE_BYTES, held + self._free_bytes() - 4 * _STEP_BYTES)
        if wanted > held:
            self._path.touch(0o600)
            with self._path.open("r+b") as file, suppress(OSError):  # others took the space first
                os.posix_fallocate(file.fileno(), 0, wanted)

    def make_room(self) -> None:
        if self._free_bytes() < _STEP_BYTES and (held := self._held_bytes()):
            os.truncate(self._path, max(0, held - _STEP_BYTES))

    def _held_bytes(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free
