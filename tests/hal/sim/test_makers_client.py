"""ESPROS's own client against the simulated TOFcam. `.ci/tofcam` installs it and runs this."""

import numpy as np
import pytest

from hal.lidar.tofcam635 import INTEGRATION_US, MAX_AMPLITUDE, MIN_AMPLITUDE
from hal.sim import Scene, SimulatedLidar, walker

client = pytest.importorskip("epc.tofCam635", reason="run .ci/tofcam for the maker's client")
crc = pytest.importorskip("epc.tofCam_lib.crc")


@pytest.fixture
def lidar():
    return SimulatedLidar(Scene([walker(3, route=((0, 3), (0, 0)), start_s=0)]), quarter_turns=0)


@pytest.fixture
def camera(lidar, monkeypatch):
    # Its compiled CRC is for x86-64 alone; its Python one runs anywhere.
    monkeypatch.setattr("epc.tofCam635.tofCam635.Crc", lambda **_: crc.Crc())
    with lidar.plug_in(real_time=False) as device:
        camera = client.TOFcam635(str(device.port))
        camera.interface.com.serial.timeout = 30
        camera.initialize()
        yield camera


def test_it_reads_the_version_and_the_temperature(camera):
    assert float(camera.device.get_fw_version()) == pytest.approx(1.14)
    assert camera.device.get_chip_temperature() == 49.35


def test_it_gets_the_same_points_and_amplitudes_as_our_driver(camera, lidar):
    camera.settings.set_integration_time(INTEGRATION_US)
    camera.settings.set_minimal_amplitude(MIN_AMPLITUDE)
    points_m, amplitude = camera.get_point_cloud()
    ours = lidar.read()
    theirs_m = points_m.T.reshape(60, 160, 3) * (1, -1, 1)  # its y is up
    assert ours.valid.mean() > 0.5
    assert np.array_equal(np.isfinite(theirs_m[..., 2]), ours.valid)
    assert np.nanmax(np.abs(theirs_m - ours.points_m())) < 0.003
    assert np.array_equal(amplitude, np.rint(ours.intensity.ravel() * MAX_AMPLITUDE))
    assert np.array_equal(camera.get_distance_image() < 16_000, ours.valid)
    header = camera.interface.header
    assert (header.width, header.height, header.temperature) == (160, 60, 49.35)
