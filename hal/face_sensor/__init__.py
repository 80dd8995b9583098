"""3D face sensors: a picture with the measured depth of each of its pixels."""

from msgspec import Struct

from hal.camera.v4l2 import stable_path
from hal.face_sensor.calibration import FaceSensorCalibration
from hal.face_sensor.folder import FaceFolder, is_face_folder
from hal.face_sensor.frame import FaceFrame
from hal.face_sensor.pairing import FaceFrameCheck, PairedStreams
from hal.face_sensor.realsense import RealSenseStreams, find_device
from hal.face_sensor.v4l2 import V4l2Streams
from hal.live import LiveSensor

__all__ = [
    "FaceFolder",
    "FaceFrame",
    "FaceSensorCalibration",
    "FaceSensorSettings",
    "RealSenseSettings",
    "V4l2DepthSettings",
    "is_face_folder",
    "open_face_sensor",
]


class _Settings(Struct, frozen=True, forbid_unknown_fields=True, tag_field="driver"):
    pass


class V4l2DepthSettings(_Settings, frozen=True, tag="v4l2"):
    colour_device: str
    depth_device: str
    calibration: FaceSensorCalibration


class RealSenseSettings(_Settings, frozen=True, tag="realsense"):
    serial: str = ""  # needed only when there are several


FaceSensorSettings = V4l2DepthSettings | RealSenseSettings


def open_face_sensor(settings: FaceSensorSettings) -> LiveSensor[FaceFrame]:
    """Neither blocks nor fails: a missing sensor shows in `fault`, and is tried again."""
    if isinstance(settings, RealSenseSettings):
        return LiveSensor(
            "face sensor",
            lambda: PairedStreams(RealSenseStreams(find_device(settings.serial))),
            FaceFrameCheck(),
        )
    colour = stable_path(settings.colour_device)
    depth = stable_path(settings.depth_device)
    return LiveSensor(
        "face sensor",
        lambda: PairedStreams(V4l2Streams(colour, depth, settings.calibration)),
        FaceFrameCheck(),
    )
