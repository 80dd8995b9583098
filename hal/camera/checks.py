"""Watches a live camera's pictures for signs of a fault, and their times for gaps."""

import statistics
from collections import deque

import numpy as np

from hal.frames import Frame, Image
from hal.live import Fault, FaultKind

_ROW_STEP = 8  # whole rows, because contiguous memory is the cheapest to scan
_BLACK_LEVEL = 20  # video black is 16 when a camera does not expand its range
_MAX_LIT_FRACTION = 0.001  # hot pixels


class PictureCheck:
    """The `inspect` of a camera's LiveSensor."""

    def __init__(self, frozen_after_s: float) -> None:
        self._frozen_after_s = frozen_after_s
        self._rows: Image = np.empty(0, np.uint8)
        self._changed_at_s = 0.0

    def __call__(self, frame: Frame) -> Fault | None:
        rows = frame.image[::_ROW_STEP].copy()
        if not np.array_equal(rows, self._rows):
            self._rows, self._changed_at_s = rows, frame.time_s
        if np.count_nonzero(rows > _BLACK_LEVEL) <= _MAX_LIT_FRACTION * rows.size:
            return Fault(FaultKind.BLACK, "the picture is black; check the light and the lens")
        if frame.time_s - self._changed_at_s > self._frozen_after_s:
            return Fault(FaultKind.FROZEN, "it sends one picture again and again")
        return None


class FrameNumbering:
    """Sequence numbers from capture times, so that frames lost before the driver leave a gap.

    The period is measured, since cameras slow down in poor light.
    """

    def __init__(self) -> None:
        self._intervals_s: deque[float] = deque(maxlen=25)
        self._previous_s: float | None = None
        self._sequence = -1

    def next(self, time_s: float) -> int:
        periods = 1
        if self._previous_s is not None and time_s > self._previous_s:
            self._intervals_s.append(time_s - self._previous_s)
            periods = max(1, round(self._intervals_s[-1] / statistics.median(self._intervals_s)))
        self._previous_s = time_s
        self._sequence += periods
        return self._sequence


def capture_time_s(driver_time_s: float, now_s: float) -> float:
    """The driver's stamp when it is on the monotonic clock, else the time of arrival."""
    return driver_time_s if 0 <= now_s - driver_time_s < 1 else now_s
