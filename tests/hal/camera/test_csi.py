"""The real child process, under a Python of its own that holds a stand-in picamera2."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

from hal.camera import csi, open_camera
from hal.errors import DeviceError


@pytest.fixture
def state(tmp_path, monkeypatch):
    venv.create(tmp_path / "system", symlinks=True)
    (packages,) = tmp_path.glob("system/lib/python*/site-packages")
    (packages / "numpy.pth").write_text(str(Path(np.__file__).parent.parent))
    shutil.copy(Path(__file__).with_name("picamera2_stand_in.py"), packages / "picamera2.py")
    monkeypatch.setattr(csi, "SYSTEM_PYTHON", str(tmp_path / "system/bin/python"))
    state = tmp_path / "state"
    state.write_text("working")
    monkeypatch.setenv("STAND_IN_STATE", str(state))
    return state


def test_frames_are_bgr_with_the_sensors_time(state, tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise ImportError('the wrong numpy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with open_camera("csi:0", rate_hz=100) as camera:
        frames = [camera.read(30) for _ in range(10)]
        assert camera.counters.reopens == 0
    assert frames[-1].image.shape == (480, 640, 3)
    assert frames[-1].image[-1, -1].tolist() == [0, 0, 255]
    stamps_s = [int.from_bytes(frame.image[0, :8, 0].tobytes()) / 1e9 for frame in frames]
    assert any(frame.time_s in stamps_s for frame in frames)


@pytest.mark.parametrize(("failure", "cause"), [("hung", "no picture"), ("crash", "ended")])
def test_a_failed_child_is_replaced(state, next_fault, monkeypatch, failure, cause):
    monkeypatch.setattr(csi, "READ_TIMEOUT_S", 0.5)
    with open_camera("csi:0", 64, 48) as camera:
        camera.read(30)
        first_child = next(state.parent.glob("pid-*")).name.removeprefix("pid-")
        state.write_text(failure)
        assert cause in next_fault(camera)
        state.write_text("working")
        assert camera.read(30).image.shape == (48, 64, 3)
        assert not Path("/proc", first_child).exists()


def test_a_hung_child_ends_with_its_parent_which_loads_no_other_driver(state):
    program = f"""
import pathlib, sys
from hal.camera import csi, open_camera
csi.SYSTEM_PYTHON = {csi.SYSTEM_PYTHON!r}
camera = open_camera("csi:0")
camera.read(30)
pathlib.Path({str(state)!r}).write_text("hung")
print(sorted({{"av", "cv2"}} & set(sys.modules)))
"""
    # The child shares standard error, so this returns only once both have gone.
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"[]\n", b"")


def test_what_is_missing_is_named(state, next_fault):
    with open_camera("csi:1") as camera:
        assert next_fault(camera) == "unavailable: No camera number 1 found"
    next(state.parent.glob("system/**/picamera2.py")).unlink()
    with open_camera("csi:0") as camera:
        assert "apt install python3-picamera2" in next_fault(camera)
    with pytest.raises(DeviceError, match="as in csi:0"):
        open_camera("csi:front")
    with pytest.raises(DeviceError, match="not a possible camera mode"):
        open_camera("csi:0", rate_hz=0)
