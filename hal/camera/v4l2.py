"""USB and other V4L2 cameras, through OpenCV."""

import logging
import os
import time
from pathlib import Path

import cv2
import numpy as np

from hal.camera.checks import FrameNumbering, capture_time_s
from hal.camera.sizes import CaptureMode, fit_within
from hal.device_names import stable_name
from hal.errors import DeviceError
from hal.frames import Frame

log = logging.getLogger(__name__)

BY_ID = Path("/dev/v4l/by-id")


def stable_path(source: str) -> Path:
    return stable_name(source, BY_ID)


class V4l2Camera:
    """One connection. The mode that the driver grants is read back and logged."""

    def __init__(self, path: Path, asked: CaptureMode) -> None:
        node = path.resolve()
        if not node.exists():
            raise DeviceError("no such device; check its cable")
        if not os.access(node, os.R_OK | os.W_OK):
            raise DeviceError("permission denied; add this user to the video group")
        # OpenCV would print a warning at every attempt; the fault says it once.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._capture = cv2.VideoCapture(os.fspath(node), cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise DeviceError("not a camera, or another program is using it")
        self._max_pixels = asked.pixels
        self._numbering = FrameNumbering()
        granted = self._negotiate(asked)
        (log.info if granted == asked else log.warning)(
            "%s: asked for %s, granted %s", path, asked, granted
        )

    def read(self) -> Frame:
        delivered, image = self._capture.read()
        if not delivered:
            raise DeviceError("the camera gave no picture; check its cable")
        time_s = capture_time_s(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.monotonic())
        height, width = image.shape[:2]
        if width * height > self._max_pixels:
            size = fit_within(width, height, self._max_pixels)
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        return Frame(self._numbering.next(time_s), time_s, np.asarray(image, np.uint8))

    def close(self) -> None:
        self._capture.release()

    def _negotiate(self, asked: CaptureMode) -> CaptureMode:
        """OpenCV prefers raw formats, and USB 2 carries those at full rate only when small."""
        granted = self._request(asked)
        if granted.pixels < asked.pixels or granted.rate_hz < 0.9 * asked.rate_hz:
            self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            granted = self._request(asked)
        return granted

    def _request(self, asked: CaptureMode) -> CaptureMode:
        # The size takes effect only once both sides are set.
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, asked.width_px)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, asked.height_px)
        self._capture.set(cv2.CAP_PROP_FPS, round(asked.rate_hz))
        rate_hz = self._capture.get(cv2.CAP_PROP_FPS)  # -1 from a driver with a fixed rate
        return CaptureMode(
            int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
            int(self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            rate_hz if rate_hz > 0 else asked.rate_hz,
        )
