"""Wiegand bits in an OSDP card report: most significant first, padded at the low end."""

from osdp import CardFormat, events

from hal.door import wiegand
from hal.door.events import CardRead, RejectedRead
from hal.door.wiring import CardBits


def to_report(card: int, length: CardBits) -> events.CardRead:
    padded = int("".join(map(str, wiegand.encode(card, length))), 2) << -length % 8
    return events.CardRead(
        format=CardFormat.Wiegand, data=padded.to_bytes((length + 7) // 8), bits=length
    )


def from_report(
    report: events.CardRead, length: CardBits, time_s: float
) -> CardRead | RejectedRead:
    bits = [byte >> shift & 1 for byte in report.data for shift in reversed(range(8))]
    read = wiegand.decode(bits[: report.bits], length, time_s)
    if isinstance(read, RejectedRead) and read.reason == "wires_swapped":  # there is no D0 or D1
        return RejectedRead(time_s, "bad_parity", length)
    return read
