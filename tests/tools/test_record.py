"""stridegate record, and its files in the other commands."""

import signal
import time

import numpy as np
import pytest

from hal.camera.video_file import VideoFile, VideoWriter
from hal.recording import Recording
from hal.sim import Scene, SimulatedLidar


@pytest.fixture(autouse=True)
def own_signal_handlers(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.mcap"


@pytest.fixture
def lidar():
    with SimulatedLidar(Scene()).plug_in() as device:
        yield f"tofcam635:{device.port}"


@pytest.fixture
def noise(tmp_path):
    """A second of video that fills several chunks."""
    pictures = np.random.default_rng(0).integers(0, 255, (15, 240, 320, 3), np.uint8)
    with VideoWriter(tmp_path / "noise.mp4", 15.0) as writer:
        for picture in pictures:
            writer.write(picture)
    return tmp_path / "noise.mp4"


def test_a_recorded_video_is_the_same_walk(run, video, out):
    run("record", out, "--camera", video(1))
    run("enroll", "Ada", video(1), "--consent", "form")
    (again,) = run("enroll", "Ada", out, "--consent", "form", "--json").records
    assert (again["added"], again["already_held"]) == (0, 1)


def test_a_video_and_a_live_lidar_share_one_clock(run, noise, lidar, out):
    began_s = time.monotonic()
    done = run("record", out, "--camera", noise, "--lidar", lidar, "--seconds", 2, "--json")
    frames = list(Recording(out))
    assert [(r["sensor"], r["frames"]) for r in done.records] == [
        ("camera", 15),
        ("lidar", len(frames) - 15),
    ]
    assert all(began_s < frame.time_s < time.monotonic() for _, frame in frames)


def test_ctrl_c_leaves_a_whole_recording(start, lidar, out):
    process = start("record", out, "--lidar", lidar, "--seconds", 600)
    while process.poll() is None and not (out.exists() and out.stat().st_size > 1000):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    stdout, _ = process.communicate(timeout=30)
    assert process.returncode == 0
    assert stdout.startswith(f"lidar: {len(list(Recording(out)))} frames saved")


def test_a_missing_device_is_named_and_the_other_sensor_is_kept(run, noise, out, caplog):
    absent = f"tofcam635:{out.with_name('unplugged')}"
    done = run("record", out, "--camera", noise, "--lidar", absent, "--seconds", 0.1, status=1)
    assert "no frame came from the lidar" in done.stderr
    assert caplog.text.count("no such device") == 1
    assert list(Recording(out).sensors) == ["camera"]


def test_an_existing_file_is_left_alone(run, noise, out):
    out.write_text("kept")
    assert "File exists" in run("record", out, "--camera", noise, status=1).stderr
    assert "File exists" in run("record", out, "--salvage", recorded(run, noise), status=1).stderr
    assert out.read_text() == "kept"


def test_a_failure_before_the_first_frame_leaves_no_file(run, tmp_path, out):
    config, large = tmp_path / "unit.toml", tmp_path / "large.mp4"
    config.write_text("[camera]\nwidth_px = 3840\nheight_px = 2160\n")
    with VideoWriter(large, 15.0) as writer:
        writer.write(np.zeros((1440, 1920, 3), np.uint8))
    for source, cause in ((tmp_path / "absent.mp4", "No such file"), (large, "outside the limit")):
        assert cause in run("record", out, "--camera", source, "--config", config, status=1).stderr
        assert not out.exists()


def test_a_cut_recording_says_how_to_salvage_it(run, noise, out):
    cut = recorded(run, noise)
    whole = cut.read_bytes()
    cut.write_bytes(whole[:500])
    assert "no whole frame" in run("record", out, "--salvage", cut, status=1).stderr
    assert not out.exists()

    cut.write_bytes(whole[: len(whole) * 2 // 3])
    assert "--salvage" in run("identify", cut, status=1).stderr
    (done,) = run("record", out, "--salvage", cut, "--json").records
    with VideoFile(noise) as video:
        pairs = list(zip(Recording(out), video, strict=False))
    assert 0 < done["frames"] == len(pairs) < 15
    assert all(np.array_equal(saved.image, frame.image) for (_, saved), frame in pairs)


def recorded(run, source):
    path = source.with_suffix(".mcap")
    run("record", path, "--camera", source)
    return path
