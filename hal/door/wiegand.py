"""Card numbers as Wiegand bits, and the gathering of those bits from two wires."""

import statistics
from collections.abc import Sequence
from itertools import pairwise

from hal.door.events import CardRead, RejectedRead
from hal.door.pins import Edge
from hal.door.wiring import CardBits, WiegandPins
from hal.errors import DeviceError

FRAME_GAP_S = 0.025  # readers leave 0.2 to 20 ms between bits
_LEAST_GAP_S = 50e-6
_MOST_GAP_RATIO = 1.75  # to the median; a lost bit doubles its gap
_MOST_BITS = 256  # kept of a line that never falls silent


def encode(card: int, length: CardBits) -> list[int]:
    """Most significant first, between even parity over one half and odd parity over the other."""
    if not 0 <= card < 1 << length - 2:
        raise DeviceError(f"card {card} does not fit the door's {length}-bit format")
    data = [card >> shift & 1 for shift in reversed(range(length - 2))]
    half = (len(data) + 1) // 2  # the middle bit of an odd count is in both halves
    return [sum(data[:half]) % 2, *data, 1 - sum(data[-half:]) % 2]


def decode(bits: Sequence[int], length: CardBits, time_s: float) -> CardRead | RejectedRead:
    """Swapped wires invert every bit.

    In these three formats each parity group, with its parity bit, has an odd number of bits (13,
    17 or 19), so inversion always breaks both. A format with even groups would hide a swap. Noise
    can break both as well, so only a run of `wires_swapped` points to the wiring.
    """
    if len(bits) != length:
        return RejectedRead(time_s, "wrong_length", len(bits))
    card = int("".join(map(str, bits[1:-1])), 2)
    wrong = sum(got != due for got, due in zip(bits, encode(card, length), strict=True))
    if wrong:
        return RejectedRead(time_s, "wires_swapped" if wrong == 2 else "bad_parity", length)
    return CardRead(time_s, card)


class WiegandReceiver:
    """Cards are told apart by the kernel's timestamps, so a late reader loses nothing."""

    def __init__(self, pins: WiegandPins, length: CardBits) -> None:
        self._d1_pin = pins.d1_pin
        self._length = length
        self._pulses: list[Edge] = []

    @property
    def receiving(self) -> bool:
        return bool(self._pulses)

    def feed(self, pulse: Edge) -> list[CardRead | RejectedRead]:
        reads = self.silent_until(pulse.time_s)
        self._pulses[_MOST_BITS - 1 :] = [pulse]
        return reads

    def silent_until(self, time_s: float) -> list[CardRead | RejectedRead]:
        """The read that has ended, given that every pulse before `time_s` has been fed."""
        if not self._pulses or time_s - self._pulses[-1].time_s < FRAME_GAP_S:
            return []
        pulses, self._pulses = sorted(self._pulses), []  # each wire has its own kernel thread
        end_s = pulses[-1].time_s
        if len(pulses) == self._length and not _evenly_spaced(pulses):
            return [RejectedRead(end_s, "bad_timing", len(pulses))]
        return [decode([int(pulse.pin == self._d1_pin) for pulse in pulses], self._length, end_s)]


def _evenly_spaced(pulses: Sequence[Edge]) -> bool:
    """False where a spike of noise has made up the count for a lost bit."""
    gaps_s = [after.time_s - before.time_s for before, after in pairwise(pulses)]
    usual_s = statistics.median(gaps_s)
    least_s = max(_LEAST_GAP_S, usual_s / _MOST_GAP_RATIO)
    return least_s <= min(gaps_s) and max(gaps_s) <= _MOST_GAP_RATIO * usual_s
