"""The RealSense driver, against the library's own software device."""

import numpy as np
import pytest

from hal.errors import DeviceError
from hal.face_sensor import pairing
from hal.face_sensor.pairing import DEPTH_STOPPED, PairedStreams
from hal.face_sensor.realsense import RealSenseStreams

rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)

WIDTH, HEIGHT, FOCAL_PX = 64, 48, 100.0
UNIT_M = 0.0001


class SoftwareCamera:
    def __init__(self, colour):
        self.device = rs.software_device()
        self.depth_sensor = self.device.add_sensor("Stereo Module")
        self.depth_sensor.add_read_only_option(rs.option.depth_units, UNIT_M)
        self.depth = self.add(self.depth_sensor, rs.stream.depth, rs.format.z16, 0, 2)
        if colour:
            self.sensor = self.device.add_sensor("RGB Camera")
            self.picture = self.add(self.sensor, rs.stream.color, rs.format.bgr8, 0, 3)
        else:
            self.sensor = self.depth_sensor
            self.picture = self.add(self.sensor, rs.stream.infrared, rs.format.y8, 1, 1)
        extrinsics = rs.extrinsics()
        extrinsics.rotation = [1, 0, -0.04, 0, 1, 0, 0.04, 0, 1]  # by columns: x' = x + 0.04 z
        extrinsics.translation = [0.03, 0, 0]
        self.depth.register_extrinsics_to(self.picture, extrinsics)

    @staticmethod
    def add(sensor, kind, form, index, bytes_a_pixel):
        lens = rs.intrinsics()
        lens.width, lens.height, lens.ppx, lens.ppy = WIDTH, HEIGHT, 32, 24
        lens.fx = lens.fy = FOCAL_PX
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.index, stream.uid = kind, form, index, int(kind)
        stream.width, stream.height, stream.fps = WIDTH, HEIGHT, 30
        stream.bpp, stream.intrinsics = bytes_a_pixel, lens
        return sensor.add_video_stream(stream).as_video_stream_profile()

    def send(self, pixels, time_ms):
        is_depth = pixels.dtype == np.uint16
        frame = rs.software_video_frame()
        frame.pixels = pixels
        frame.stride, frame.bpp = pixels.strides[:2]
        frame.timestamp, frame.frame_number = time_ms, round(time_ms)
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, UNIT_M
        frame.profile = self.depth if is_depth else self.picture
        (self.depth_sensor if is_depth else self.sensor).on_video_frame(frame)


@pytest.mark.parametrize("shape", [(HEIGHT, WIDTH, 3), (HEIGHT, WIDTH)])
def test_frames_are_paired_scaled_and_registered(shape):
    camera = SoftwareCamera(colour=len(shape) == 3)
    sensor = PairedStreams(RealSenseStreams(camera.device))
    raw = np.zeros((HEIGHT, WIDTH), np.uint16)
    raw[24, 32] = 5000
    camera.send(np.full(shape, 1, np.uint8), 100)  # its depth was lost
    camera.send(np.full(shape, 2, np.uint8), 133)
    camera.send(raw, 135)

    frame = sensor.read()
    sensor.close()

    assert np.array_equal(frame.image, np.full(shape, 2))
    assert frame.lens.focal_x_px == FOCAL_PX
    assert np.argwhere(frame.depth_m).mean(axis=0) == pytest.approx([24, 32 + 4 + 6], abs=0.6)
    assert frame.depth_m.max() == pytest.approx(0.5)


def test_colour_without_depth_is_a_fault(monkeypatch):
    monkeypatch.setattr(pairing, "_FIRST_PATIENCE_S", 0.3)
    camera = SoftwareCamera(colour=True)
    sensor = PairedStreams(RealSenseStreams(camera.device))
    camera.send(np.ones((HEIGHT, WIDTH, 3), np.uint8), 100)
    with pytest.raises(DeviceError, match=DEPTH_STOPPED):
        sensor.read()
    sensor.close()
