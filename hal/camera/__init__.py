"""Cameras and video files. Each driver is imported only when chosen, to save a unit's memory."""

import re
from collections.abc import Callable
from functools import partial

from hal.camera.checks import PictureCheck
from hal.camera.sizes import CaptureMode
from hal.errors import DeviceError
from hal.frames import Frame, Sensor
from hal.live import Device, LiveSensor

# A sensor's noise changes every picture, but an encoder may repeat a still scene exactly from one
# key frame to the next.
_FROZEN_AFTER_S = 2.0
_STREAM_FROZEN_AFTER_S = 30.0


def open_camera(
    source: str, width_px: int = 640, height_px: int = 480, rate_hz: float = 30.0
) -> Sensor[Frame]:
    """Opens "/dev/...", "rtsp://...", "csi:N" or a video file.

    A local camera is asked for this size and rate. Any source that gives more pixels is scaled
    down, keeping its shape. A live source gives a LiveSensor, also while the camera is absent.
    """
    mode = CaptureMode(width_px, height_px, rate_hz)
    name, frozen_after_s = source, _FROZEN_AFTER_S
    open_device: Callable[[], Device[Frame]]
    if re.match(r"\s*\w+://", source):
        from hal.camera.rtsp import RtspCamera, StreamAddress

        address = StreamAddress(source)
        name, frozen_after_s = str(address), _STREAM_FROZEN_AFTER_S
        open_device = partial(RtspCamera, address, mode.pixels)
    elif source.lower().startswith("csi:"):
        from hal.camera.csi import CsiCamera

        if not source[4:].isdecimal():
            raise DeviceError(f"{source}: a CSI camera is named by its number, as in csi:0")
        open_device = partial(CsiCamera, int(source[4:]), mode)
    elif re.match("/dev/(?!shm/)", source):
        from hal.camera.v4l2 import V4l2Camera, stable_path

        open_device = partial(V4l2Camera, stable_path(source), mode)
    else:
        from hal.camera.video_file import VideoFile

        return VideoFile(source, max_pixels=mode.pixels)
    return LiveSensor(name, open_device, PictureCheck(frozen_after_s))
