"""With no camera to hand, a stand-in answers for OpenCV's V4L2 back end."""

import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from hal.camera import open_camera, v4l2
from hal.camera.sizes import CaptureMode
from hal.live import LiveSensor

VGA = CaptureMode(640, 480, 30)


class Webcam:
    """Raw 720p runs at 10 Hz only. Its pictures are as bright as the number in its node's file."""

    def __init__(self, node, back_end):
        assert back_end == cv2.CAP_V4L2
        self.node = Path(node)
        self.settings = {}

    def isOpened(self):  # noqa: N802
        return True

    def set(self, key, value):
        self.settings[key] = value

    def get(self, key):
        wide = self.settings[cv2.CAP_PROP_FRAME_WIDTH] > 640
        compressed = self.settings.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")
        return {
            cv2.CAP_PROP_FRAME_WIDTH: 1280.0 if wide else 640.0,
            cv2.CAP_PROP_FRAME_HEIGHT: 720.0 if wide else 480.0,
            cv2.CAP_PROP_FPS: 10.0 if wide and not compressed else 30.0,
            cv2.CAP_PROP_POS_MSEC: self.stamp_ms,
        }[key]

    def read(self):
        time.sleep(0.005)
        if not self.node.exists():
            return False, None
        shape = int(self.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(self.get(cv2.CAP_PROP_FRAME_WIDTH)), 3
        return True, np.full(shape, int(self.node.read_text()), np.uint8)

    def release(self):
        pass


@pytest.fixture
def link(tmp_path, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    monkeypatch.setattr(Webcam, "stamp_ms", 0.0, raising=False)
    monkeypatch.setattr(v4l2, "BY_ID", tmp_path / "by-id")
    v4l2.BY_ID.mkdir()
    (tmp_path / "video0").write_text("100")
    link = v4l2.BY_ID / "usb-Door_Camera-video-index0"
    link.symlink_to("../video0")
    return link


def test_a_camera_is_followed_when_its_number_changes(link, tmp_path, next_fault):
    path = v4l2.stable_path(str(tmp_path / "video0"))
    assert path == link
    with LiveSensor("door", partial(v4l2.V4l2Camera, path, VGA)) as camera:
        assert camera.read(30).image.max() == 100
        link.unlink()
        (tmp_path / "video0").rename(tmp_path / "video2")
        assert next_fault(camera)
        (tmp_path / "video0").write_text("200")  # another camera takes the old number
        link.symlink_to("../video2")
        assert camera.read(30).image.max() == 100


def test_compression_is_used_only_to_reach_the_mode(link, caplog):
    caplog.set_level("INFO")
    for mode, compressed in [(VGA, False), (CaptureMode(1280, 720, 30), True)]:
        camera = v4l2.V4l2Camera(link, mode)
        assert (cv2.CAP_PROP_FOURCC in camera._capture.settings) == compressed
        assert caplog.messages[-1].endswith(f"granted {mode}")


def test_another_mode_than_asked_is_logged_and_scaled_down(link, caplog):
    camera = v4l2.V4l2Camera(link, CaptureMode(320, 240, 30))
    assert "granted 640x480 at 30 Hz" in caplog.text
    assert camera.read().image.shape == (240, 320, 3)


def test_the_drivers_time_is_used_when_it_is_on_our_clock(link, monkeypatch):
    camera = v4l2.V4l2Camera(link, VGA)
    monkeypatch.setattr(time, "monotonic", lambda: 500.0)
    for stamp_ms, time_s in [(499_970.0, 499.97), (0.0, 500.0), (1.7e12, 500.0)]:
        Webcam.stamp_ms = stamp_ms
        assert camera.read().time_s == pytest.approx(time_s)


def test_black_frames_are_a_fault_that_clears(link, next_fault, monkeypatch):
    monkeypatch.setattr(v4l2, "stable_path", lambda source: link)
    link.resolve().write_text("000")
    with open_camera("/dev/video0") as camera:
        assert next_fault(camera).startswith("black")
        link.with_name("lit").write_text("090")
        link.with_name("lit").replace(link.resolve())
        assert camera.read(30).image.max() == 90
        assert camera.fault is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [("/dev/v4l/by-id/absent", "no such device"), ("/dev/null", "not a camera")],
)
def test_the_real_back_end_names_what_is_no_camera(source, cause, next_fault, capfd):
    with open_camera(source) as camera:
        assert cause in next_fault(camera)
    assert capfd.readouterr() == ("", "")
