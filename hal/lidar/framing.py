"""Cuts a serial byte stream into checked packets, given a sync word and a length."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Framing:
    sync: bytes
    header_bytes: int  # from the sync word to the last byte that `size` needs
    size: Callable[[bytes], int | None]  # of the whole packet; None if no packet starts like this
    intact: Callable[[bytes], bool]


@dataclass(slots=True)
class LinkCounters:
    packets: int = 0
    failed_checks: int = 0
    skipped_bytes: int = 0  # noise, and the bytes of packets that failed


@dataclass(frozen=True, slots=True)
class Packet:
    data: bytes
    time_s: float  # when its first bytes were fed
    skipped_bytes: int  # since the packet before it


class PacketReader:
    """Between calls it holds less than one packet, and its work is linear in the bytes fed."""

    def __init__(self, framing: Framing, counters: LinkCounters | None = None) -> None:
        self.counters = counters or LinkCounters()
        self.wanted_bytes = framing.header_bytes  # the fewest that let it get any further
        self._framing = framing
        self._buffer = bytearray()
        self._began_s = 0.0
        self._skipped_bytes = 0

    def feed(self, data: bytes, now_s: float = 0.0) -> list[Packet]:
        """The packets that `data` completes."""
        framing, buffer, packets = self._framing, self._buffer, []
        if not buffer:
            self._began_s = now_s
        buffer += data
        while len(buffer) >= (size := framing.header_bytes):
            start = buffer.find(framing.sync)
            if start:
                self._skip(start if start > 0 else len(buffer) - len(framing.sync) + 1, now_s)
                continue
            header = bytes(buffer[:size])
            if not (size := framing.size(header) or 0):
                self._skip(1, now_s)
            elif len(buffer) < size:
                break
            # A packet that lost bytes runs into the next, which an 8-bit check may not notice.
            elif buffer.find(header, 1, size) < 0 and framing.intact(whole := bytes(buffer[:size])):
                packets.append(Packet(whole, self._began_s, self._skipped_bytes))
                del buffer[:size]
                self.counters.packets += 1
                self._began_s, self._skipped_bytes = now_s, 0
            else:
                self.counters.failed_checks += 1
                self._skip(1, now_s)
        self.wanted_bytes = size - len(buffer)
        return packets

    def _skip(self, count: int, now_s: float) -> None:
        del self._buffer[:count]
        self.counters.skipped_bytes += count
        self._skipped_bytes += count
        self._began_s = now_s
