"""Depth cameras with two V4L2 nodes. OpenCV cannot read Z16, so both go through linuxpy."""

import select
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hal.errors import DeviceError
from hal.face_sensor.calibration import FaceSensorCalibration
from hal.face_sensor.pairing import Shot
from hal.lens import Lens

_RATE_HZ = 30
_BUFFERS = 4
_PICTURE_FORMATS = ("YUYV", "GREY", "MJPG")
_DEPTH_FORMATS = ("Z16 ",)


class V4l2Streams:
    """V4L2 gives no intrinsics, so only the picture sizes of the calibration are accepted."""

    def __init__(self, colour: Path, depth: Path, calibration: FaceSensorCalibration) -> None:
        self.calibration = calibration
        with ExitStack() as stack:
            self._nodes = [
                _Node(stack, colour, calibration.colour, _PICTURE_FORMATS),
                _Node(stack, depth, calibration.depth, _DEPTH_FORMATS),
            ]
            self._stack = stack.pop_all()

    def next(self, timeout_s: float) -> Shot | None:
        self._nodes.reverse()  # so that neither starves the other
        ready, _, _ = select.select(self._nodes, [], [], timeout_s)
        return ready[0].read() if ready else None

    def close(self) -> None:
        self._stack.close()


class _Node:
    def __init__(self, stack: ExitStack, path: Path, lens: Lens, codes: tuple[str, ...]) -> None:
        try:
            from linuxpy.video import device as v4l2
        except ImportError as error:
            raise DeviceError("V4L2 depth needs: pip install 'stridegate[v4l2-depth]'") from error
        self._path, self._shape = path, (lens.height_px, lens.width_px)
        self._damaged = v4l2.BufferFlag.ERROR
        try:
            self._device = stack.enter_context(v4l2.Device(path))
            capture = v4l2.VideoCapture(self._device, _BUFFERS)
            self._code = self._negotiate(capture, codes)
            capture.set_fps(_RATE_HZ)
            self._source = stack.enter_context(capture).buffer
        except OSError as error:
            raise DeviceError(f"{path}: {error.strerror or error}") from error

    def fileno(self) -> int:
        return int(self._device.fileno())

    def read(self) -> Shot | None:
        """None for a frame that was damaged on the way."""
        try:
            frame = self._source.raw_read()
        except BlockingIOError:
            return None
        except OSError as error:
            raise DeviceError(f"{self._path}: {error.strerror}; check its cable") from error
        if self._damaged in frame.flags or not frame.data:
            return None
        pixels = self._decode(np.frombuffer(frame.data, np.uint8), frame.format.bytes_per_line)
        return None if pixels is None else Shot(frame.timestamp, pixels)

    def _negotiate(self, capture: Any, codes: tuple[str, ...]) -> str:
        """A driver answers a request that it cannot meet with the nearest mode that it has."""
        height, width = self._shape
        for code in codes:
            capture.set_format(width, height, code)
            granted = capture.get_format()
            wanted = int.from_bytes(code.encode(), "little")
            if (granted.width, granted.height, granted.pixel_format) == (width, height, wanted):
                return code
        formats = " or ".join(code.strip() for code in codes)
        raise DeviceError(f"{self._path}: no {formats} at the calibrated size, {width}x{height}")

    def _decode(self, data: NDArray[np.uint8], stride: int) -> NDArray[Any] | None:
        height, width = self._shape
        if self._code == "MJPG":
            image = cv2.imdecode(data, cv2.IMREAD_COLOR)
            return image if image is not None and image.shape[:2] == self._shape else None
        if len(data) < height * stride:
            return None
        rows = data[: height * stride].reshape(height, stride)
        if self._code == "GREY":
            return rows[:, :width].copy()
        pairs = rows[:, : 2 * width].copy()
        if self._code == "YUYV":
            return cv2.cvtColor(pairs.reshape(height, width, 2), cv2.COLOR_YUV2BGR_YUYV)
        return pairs.view("<u2")
