"""Joins a sensor's two streams by time, and notices when one of them fails."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hal.camera.checks import FrameNumbering, PictureCheck, capture_time_s
from hal.errors import DeviceError
from hal.face_sensor.calibration import FaceSensorCalibration, Registration
from hal.face_sensor.frame import Depth, FaceFrame
from hal.frames import Frame
from hal.live import Fault, FaultKind

DEPTH_STOPPED = "the depth stream has stopped while colour goes on"

_MAX_SKEW_S = 0.02  # over half a period at 30 Hz, so free-running streams always pair
_PATIENCE_S = 1.0
_FIRST_PATIENCE_S = 5.0  # streams start one after the other
_FROZEN_S = 1.0


@dataclass(frozen=True, slots=True)
class Shot:
    """One stream's picture: uint16 for depth, otherwise an Image."""

    time_s: float  # on a clock that both streams share
    pixels: NDArray[Any]


class Streams(Protocol):
    calibration: FaceSensorCalibration

    def next(self, timeout_s: float) -> Shot | None:
        """From whichever stream has one first."""

    def close(self) -> None: ...


class PairedStreams:
    """One connection of a LiveSensor. A picture that has no depth is never delivered."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._register = Registration(streams.calibration)
        self._numbering = FrameNumbering()
        self._colours: deque[Shot] = deque(maxlen=8)
        self._depths: deque[Shot] = deque(maxlen=8)
        self._patience_s = _FIRST_PATIENCE_S

    def read(self) -> FaceFrame:
        deadline_s = time.monotonic() + self._patience_s
        colours = depths = 0
        while not (pair := self._pair()):
            shot = self._streams.next(max(0.0, deadline_s - time.monotonic()))
            if shot is not None and shot.pixels.dtype == np.uint16:
                self._depths.append(shot)
                depths += 1
            elif shot is not None:
                self._colours.append(shot)
                colours += 1
            if time.monotonic() > deadline_s:
                raise DeviceError(_why_unpaired(colours, depths))
        self._patience_s = _PATIENCE_S
        colour, depth = pair
        return FaceFrame(
            self._numbering.next(colour.time_s),
            capture_time_s(colour.time_s, time.monotonic()),
            colour.pixels,
            self._register(depth.pixels),
            self._streams.calibration.colour,
        )

    def close(self) -> None:
        self._streams.close()

    def _pair(self) -> tuple[Shot, Shot] | None:
        while self._colours and self._depths:
            skew_s = self._colours[0].time_s - self._depths[0].time_s
            if abs(skew_s) <= _MAX_SKEW_S:
                return self._colours.popleft(), self._depths.popleft()
            (self._depths if skew_s > 0 else self._colours).popleft()
        return None


def _why_unpaired(colours: int, depths: int) -> str:
    if colours > 4 * depths:
        return DEPTH_STOPPED
    if depths > 4 * colours:
        return "the colour stream has stopped while depth goes on"
    if colours:
        return "colour and depth are never taken at the same moment"
    return "it sends no frames; check its cable"


class FaceFrameCheck:
    """The `inspect` of a face sensor. A stuck depth picture would vouch for whatever came next."""

    def __init__(self) -> None:
        self._check_picture = PictureCheck(frozen_after_s=2 * _FROZEN_S)
        self._rows: Depth = np.empty(0, np.float32)
        self._changed_at_s = 0.0

    def __call__(self, frame: FaceFrame) -> Fault | None:
        rows = frame.depth_m[::8].copy()
        if rows.any() and np.array_equal(rows, self._rows):
            if frame.time_s - self._changed_at_s > _FROZEN_S:
                return Fault(FaultKind.FROZEN, "it sends one depth picture again and again")
        else:
            self._rows, self._changed_at_s = rows, frame.time_s
        return self._check_picture(Frame(frame.sequence, frame.time_s, frame.image))
