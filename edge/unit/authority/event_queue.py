"""Events that the site has yet to acknowledge, in a ring of encrypted slots on disk.

The file takes all its space when it is made, so a full disk cannot refuse an event. A slot lies
within one sector, and is zeroed once its event has arrived.
"""

import fcntl
import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import msgspec

from edge.access.events import DoorEvent
from edge.link.keys import sync_folder
from edge.link.messages import MAX_CODE_CHARACTERS, MAX_EVENTS, Event
from edge.site.names import name_digest
from edge.site.spelling import CARD_LIMIT
from edge.site.vault import OVERHEAD_BYTES, UnreadableError, Vault
from hal.errors import InputError

DEFAULT_CAPACITY = 100_000
SLOT_BYTES = 256
_EMPTY = bytes(SLOT_BYTES)
_LABEL = "a queued event, format 1"


class EventQueue:
    """For one process. Any thread may `put`; one takes and acknowledges."""

    def __init__(self, path: Path, vault: Vault, capacity: int) -> None:
        self.unreadable = 0  # slots that were damaged, or written under a lost key
        self._path = path
        self._vault = vault
        self._stream = os.urandom(16)
        self._lock = threading.Lock()
        with self._using():
            self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)
            try:
                self._waiting = deque(self._claim(capacity))  # positions, oldest first
            except OSError:
                self._file.close()
                raise
        self.next_position = self._waiting[-1] + 1 if self._waiting else 0

    @property
    def oldest_position(self) -> int:
        """Everything before it has arrived."""
        with self._lock:
            return self._waiting[0] if self._waiting else self.next_position

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, event: DoorEvent, time_s: float | None) -> None:
        reason = event.reason.encode("ascii", "replace").decode()[:MAX_CODE_CHARACTERS]
        person = None if event.person is None else name_digest(event.person)
        card = event.card if event.card is not None and 0 <= event.card < CARD_LIMIT else None
        when = None if time_s is None else int(time_s)
        with self._using():
            position = self.next_position
            if self._waiting and position - self._waiting[0] >= self.capacity:
                raise InputError(self._path, f"full: {self.capacity} events wait for the site")
            queued = Event(self._stream, position, when, event.kind, reason, person, card)
            data = msgspec.msgpack.encode(queued)
            padded = (bytes([len(data)]) + data).ljust(SLOT_BYTES - OVERHEAD_BYTES, b"\0")
            self._write(position, self._vault.encrypt(padded, _LABEL))
            os.fdatasync(self._file)
            self._waiting.append(position)
            self.next_position += 1

    def oldest(self) -> tuple[Event, ...]:
        """As many as one message takes."""
        with self._using():
            found = {
                position: self._read(position) for position in islice(self._waiting, MAX_EVENTS)
            }
            for position in (position for position, event in found.items() if event is None):
                self._waiting.remove(position)
        return tuple(event for event in found.values() if event)

    def acknowledge(self, count: int) -> None:
        with self._using():
            for _ in range(count):
                self._write(self._waiting[0], _EMPTY)
                self._waiting.popleft()
            os.fdatasync(self._file)

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _claim(self, capacity: int) -> list[int]:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise OSError(error.errno, "another unit is running on this site folder") from None
        self.capacity = os.fstat(self._file.fileno()).st_size // SLOT_BYTES
        found = sorted(e.position for slot in range(self.capacity) if (e := self._read(slot)))
        if not found:  # the ring may change its size only while it is empty
            os.posix_fallocate(self._file.fileno(), 0, capacity * SLOT_BYTES)
            self._file.truncate(capacity * SLOT_BYTES)
            self.capacity = capacity
        os.fsync(self._file)
        sync_folder(self._path.parent)
        return found

    def _read(self, position: int) -> Event | None:
        slot = os.pread(self._file.fileno(), SLOT_BYTES, position % self.capacity * SLOT_BYTES)
        if slot == _EMPTY:
            return None
        try:
            padded = self._vault.decrypt(slot, _LABEL)
        except UnreadableError:
            self.unreadable += 1
            self._write(position, _EMPTY)
            return None
        return msgspec.msgpack.decode(padded[1 : 1 + padded[0]], type=Event)

    def _write(self, position: int, slot: bytes) -> None:
        os.pwrite(self._file.fileno(), slot, position % self.capacity * SLOT_BYTES)

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise InputError(self._path, error.strerror or str(error)) from error
        except ValueError as error:  # closed
            raise InputError(self._path, str(error)) from error
