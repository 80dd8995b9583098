"""The V4L2 driver through the real linuxpy, with a stand-in for the kernel's side of each ioctl."""

import errno
import mmap
import os
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from hal.errors import ReadTimeoutError
from hal.face_sensor import FaceSensorCalibration, V4l2DepthSettings, open_face_sensor
from hal.face_sensor.pairing import DEPTH_STOPPED
from hal.lens import PinholeLens

v4l2 = pytest.importorskip("linuxpy.video.device")

WIDTH, HEIGHT, STRIDE = 32, 24, 80  # rows are padded
LENS = PinholeLens.from_view(WIDTH, HEIGHT, 60)


class Node:
    """A named pipe, which is readable while a frame waits."""

    def __init__(self, path, code):
        os.mkfifo(path)
        self.path, self.code, self.width = path, code, WIDTH
        self.pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self.streaming = self.frozen = False
        self.working = True
        self.count = 0

    def payload(self):
        self.count += not self.frozen
        rows = np.full((HEIGHT, STRIDE), 128, np.uint8)
        rows[0, 0] = self.count % 100
        if self.code == "Z16 ":
            rows.view("<u2")[:] = 600 + self.count % 2
        if self.code == "MJPG":
            return cv2.imencode(".jpg", rows[:, :WIDTH])[1].tobytes()
        return rows.tobytes()

    def ioctl(self, request, argument):
        match request.name:
            case "QUERYCAP":
                can = v4l2.Capability.VIDEO_CAPTURE | v4l2.Capability.STREAMING
                argument.capabilities = argument.device_caps = can
            case "G_FMT":
                pix = argument.fmt.pix
                pix.width, pix.height, pix.bytesperline = self.width, HEIGHT, STRIDE
                pix.pixelformat = int.from_bytes(self.code.encode(), "little")
            case "STREAMON" | "STREAMOFF":
                self.streaming = request.name == "STREAMON"
            case "DQBUF":
                os.read(self.pipe, 4096)
                payload = self.payload()
                self.memory[: len(payload)] = payload
                argument.bytesused = len(payload)
                argument.timestamp.secs, argument.timestamp.usecs = divmod(self.time_us, 10**6)
            case "QUERY_EXT_CTRL":
                raise OSError(errno.EINVAL, "no controls")

    def map(self, buffer):
        memory = mmap.mmap(-1, HEIGHT * STRIDE)
        if buffer.index == 0:
            self.memory = memory
        return memory


@pytest.fixture
def camera(tmp_path, monkeypatch):
    colour, depth = Node(tmp_path / "colour", "YUYV"), Node(tmp_path / "depth", "Z16 ")
    nodes = {node.path: node for node in (colour, depth)}
    kernel = SimpleNamespace(ioctl=lambda fd, *call: nodes[fd.filename].ioctl(*call))
    monkeypatch.setattr("linuxpy.ioctl.fcntl", kernel)
    monkeypatch.setattr(v4l2, "mmap_from_buffer", lambda fd, b: nodes[fd.filename].map(b))
    done = threading.Event()

    def expose():
        while not done.wait(1 / 30):
            colour.time_us = depth.time_us = time.monotonic_ns() // 1000
            for node in nodes.values():
                if node.streaming and node.working:
                    os.write(node.pipe, b".")

    thread = threading.Thread(target=expose)
    thread.start()
    calibration = FaceSensorCalibration(LENS, LENS)
    settings = V4l2DepthSettings(str(colour.path), str(depth.path), calibration)
    yield SimpleNamespace(colour=colour, depth=depth, settings=settings)
    done.set()
    thread.join()
    for node in nodes.values():
        os.close(node.pipe)


def wait_for_fault(sensor, text):
    deadline_s = time.monotonic() + 20
    while text not in str(sensor.fault):
        assert time.monotonic() < deadline_s, sensor.fault
        time.sleep(0.01)


@pytest.mark.parametrize("code", ["YUYV", "GREY", "MJPG"])
def test_each_picture_format_comes_with_depth(camera, code):
    camera.colour.code = code
    with open_face_sensor(camera.settings) as sensor:
        frame = sensor.read(20)
    assert frame.image.shape[:2] == frame.depth_m.shape == (HEIGHT, WIDTH)
    assert np.median(frame.image) == pytest.approx(129, abs=3)
    assert frame.depth_m == pytest.approx(0.6, abs=0.002)


@pytest.mark.parametrize(
    ("switch", "fault"), [("working", DEPTH_STOPPED), ("frozen", "one depth picture again")]
)
def test_failed_depth_is_a_named_fault_until_it_returns(camera, switch, fault):
    with open_face_sensor(camera.settings) as sensor:
        sensor.read(20)
        setattr(camera.depth, switch, switch == "frozen")
        wait_for_fault(sensor, fault)
        with pytest.raises(ReadTimeoutError, match=fault):
            sensor.read(0.2)
        setattr(camera.depth, switch, switch == "working")
        assert sensor.read(20).depth_m.all()


def test_a_size_other_than_the_calibrated_one_is_refused(camera):
    camera.depth.width = 16
    with open_face_sensor(camera.settings) as sensor:
        wait_for_fault(sensor, "no Z16 at the calibrated size, 32x24")


def test_a_missing_node_is_named(camera):
    camera.depth.path.unlink()
    with open_face_sensor(camera.settings) as sensor:
        wait_for_fault(sensor, "depth: No such file")
