"""RealSense D400 cameras, through pyrealsense2. The device carries its own calibration."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from hal.errors import DeviceError
from hal.face_sensor.calibration import FaceSensorCalibration
from hal.face_sensor.pairing import Shot
from hal.lens import PinholeLens

_RATE_HZ = 30
_PIXELS = 640 * 480  # the mode nearest to this is used
_QUEUED_FRAMES = 4


def _library() -> Any:
    try:
        import pyrealsense2
    except ImportError as error:
        raise DeviceError(
            f"RealSense needs libusb-1.0 and: pip install 'stridegate[realsense]' ({error})"
        ) from error
    return pyrealsense2


def find_device(serial: str) -> Any:
    """The camera with that serial number, or the only one when it is empty."""
    rs = _library()
    found = [
        device
        for device in rs.context().query_devices()
        if serial in ("", device.get_info(rs.camera_info.serial_number))
    ]
    if not found:
        raise DeviceError("no such RealSense camera; check its cable")
    if len(found) > 1:
        raise DeviceError("there are several RealSense cameras; give a serial number")
    return found[0]


class RealSenseStreams:
    """Depth with colour, or with the left infrared imager on a model that has no colour."""

    def __init__(self, device: Any) -> None:
        rs = _library()
        self._device = device
        offered = [(s, profile) for s in device.query_sensors() for profile in s.profiles]
        depth = _choose(offered, rs.stream.depth, rs.format.z16)
        picture = _choose(offered, rs.stream.color, rs.format.bgr8) or _choose(
            offered, rs.stream.infrared, rs.format.y8
        )
        if not (depth and picture):
            raise DeviceError(f"it has no depth and picture at {_RATE_HZ} Hz; use a USB 3 port")
        extrinsics = depth[1].get_extrinsics_to(picture[1])
        columns = extrinsics.rotation  # stored column by column
        self.calibration = FaceSensorCalibration(
            _lens(picture[1]),
            _lens(depth[1]),
            (tuple(columns[0::3]), tuple(columns[1::3]), tuple(columns[2::3])),
            tuple(extrinsics.translation),
            depth[0].get_option(rs.option.depth_units),
        )
        self._queue = rs.frame_queue(_QUEUED_FRAMES)
        # One sensor may give both streams, and must then be opened once.
        groups = [[depth, picture]] if depth[0] is picture[0] else [[depth], [picture]]
        with ExitStack() as stack:
            for group in groups:
                sensor = group[0][0]
                sensor.open([profile for _, profile in group])
                stack.callback(sensor.close)
                sensor.start(self._queue)
                stack.callback(sensor.stop)
            self._stack = stack.pop_all()

    def next(self, timeout_s: float) -> Shot | None:
        arrived, frame = self._queue.try_wait_for_frame(round(1000 * timeout_s))
        return Shot(frame.get_timestamp() / 1000, np.array(frame.get_data())) if arrived else None

    def close(self) -> None:
        self._stack.close()


def _choose(offered: list[tuple[Any, Any]], stream: Any, form: Any) -> tuple[Any, Any] | None:
    def misfit(choice: tuple[Any, Any]) -> tuple[int, int]:
        video = choice[1].as_video_stream_profile()
        return abs(video.width() * video.height() - _PIXELS), video.stream_index()

    wanted = stream, form, _RATE_HZ
    suitable = [(s, p) for s, p in offered if (p.stream_type(), p.format(), p.fps()) == wanted]
    return min(suitable, key=misfit, default=None)


def _lens(profile: Any) -> PinholeLens:
    """Distortion is left out: depth and infrared are rectified, and colour has little."""
    lens = profile.as_video_stream_profile().get_intrinsics()
    return PinholeLens(lens.width, lens.height, lens.ppx, lens.ppy, lens.fx, lens.fy)
