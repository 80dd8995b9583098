"""The real drivers against simulated devices on pseudo-terminals."""

import os
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from hal.errors import DeviceError, ReadTimeoutError
from hal.lidar import MODELS, line, open_lidar
from hal.lidar import tofcam635 as tofcam
from hal.lidar.driver import SerialLidar
from hal.lidar.line import Patience
from hal.lidar.live import RangeCheck
from hal.live import FaultKind
from hal.sim import Scene, SimulatedLidar, Viewpoint, walker
from hal.sim.firmware import A010Firmware, TofCamFirmware, tofcam_reply

CLOSE_UP = Scene([walker(3, route=((0.1, 2.2), (0.1, 0)), start_s=0)], duration_s=0.6)
LEVEL = Viewpoint((0, 0.05, 1.5), pitch_deg=5)
HASTY = Patience(reply_s=0.02, pause=lambda seconds: None)
PATIENT = Patience(reply_s=30, frame_s=30, pause=lambda seconds: None)


@pytest.mark.parametrize("quarter_turns", [None, 3])
@pytest.mark.parametrize("model", MODELS)
def test_a_walk_arrives_whole_upright_and_true_to_the_scene(model, quarter_turns):
    lidar = SimulatedLidar(CLOSE_UP, model, LEVEL, serial=True, quarter_turns=quarter_turns)
    frames = list(lidar)
    direct = list(SimulatedLidar(CLOSE_UP, model, LEVEL, quarter_turns=quarter_turns))
    assert [frame.time_s for frame in frames] == [n / lidar.rate_hz for n in range(len(direct))]
    for frame, twin in zip(frames, direct, strict=True):
        assert np.array_equal(frame.range_m, twin.range_m, equal_nan=True)
    last, truth = frames[-1], lidar.truth(frames[-1].sequence)
    assert last.lens == lidar.lens
    assert last.valid[truth.labels == 1].mean() > 0.5
    assert np.nanmedian(np.abs(last.range_m - truth.z_m)[truth.labels == 1]) < 0.02


@pytest.mark.parametrize("model", MODELS)
def test_damaged_frames_are_withheld_and_counted(model):
    def damage(number, data):
        flipped = data[:500] + bytes([data[500] ^ 4]) + data[501:]
        return {1: flipped, 3: data[:-900], 5: b"noise" + data}.get(number, data)

    lidar = SimulatedLidar(CLOSE_UP, model, LEVEL, serial=True, damage=damage)
    assert [frame.sequence for frame in lidar][:5] == [0, 2, 4, 5, 6]
    assert lidar.link.failed_checks >= 2


def test_it_survives_an_unplug_that_changes_the_ports_number(monkeypatch):
    with SimulatedLidar(Scene()).plug_in() as device:
        monkeypatch.setattr(line, "BY_ID", device.port.parent)
        node = str(device.port.resolve())
        with open_lidar("tofcam635", node) as lidar:
            before = lidar.read(30)
            assert before.range_m.shape == (160, 60)
            assert 0 < time.monotonic() - before.time_s < 30
            with open(node, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)):
                device.unplug()
                with pytest.raises(ReadTimeoutError, match=f"tofcam635 on {node}"):
                    for _ in range(100):
                        lidar.read(0.3)
                device.plug()
                assert str(device.port.resolve()) != node
                assert lidar.read(30).sequence > before.sequence
            assert lidar.counters.reopens >= 1
            assert lidar.link.packets >= 2


@pytest.mark.parametrize("model", ["tofcam635", "maixsense_a010"])
def test_a_device_left_streaming_is_taken_over(model):
    with SimulatedLidar(CLOSE_UP, model, LEVEL).plug_in(real_time=False) as device:
        host = os.open(device.port, os.O_RDWR | os.O_NOCTTY)
        os.write(host, tofcam.command(0x22, b"\2") + b"\r")
        assert os.read(host, 1000)
        os.close(host)
        with closing(SerialLidar(model, device.port, patience=PATIENT)) as lidar:
            assert lidar.read().valid.any()


@pytest.mark.parametrize(
    ("model", "plugged", "message"),
    [
        ("tofcam635", "cyglidar_d2", "no TOFcam answers"),
        ("cyglidar_d2", "tofcam635", "no CygLiDAR answers"),
        ("maixsense_a010", "tofcam635", "no MaixSense accepts"),
    ],
)
def test_the_wrong_model_is_named(model, plugged, message):
    with SimulatedLidar(Scene(), plugged).plug_in() as device, pytest.raises(DeviceError) as error:
        SerialLidar(model, device.port, patience=HASTY)
    assert message in str(error.value)


def test_a_refused_setting_a_bootloader_and_a_bad_calibration_are_named(monkeypatch):
    def failure(model):
        with SimulatedLidar(Scene(), model).plug_in() as device, pytest.raises(DeviceError) as e:
            SerialLidar(model, device.port, patience=PATIENT)
        return str(e.value)

    monkeypatch.setattr(TofCamFirmware, "_ACCEPTED", ())
    assert "refuses: wide view" in failure("tofcam635")
    monkeypatch.setitem(TofCamFirmware._FACTS, 0x47, tofcam_reply(2, b"\1\0\4\x80"))
    assert "bootloader" in failure("tofcam635")
    zeros = b'OK\r\n{"fx":0,"fy":0,"u0":0,"v0":0}'
    monkeypatch.setattr(A010Firmware, "_obey", lambda _, line: zeros if "?" in line else b"OK\r\n")
    assert "calibration is not believable" in failure("maixsense_a010")


def test_endless_noise_ends_at_the_deadline_and_a_second_reader_is_refused():
    noisy = SimulatedLidar(Scene(), damage=lambda number, data: data[::-1])
    with (
        noisy.plug_in() as device,
        closing(
            SerialLidar("tofcam635", device.port, None, None, replace(PATIENT, frame_s=0.2))
        ) as lidar,
    ):
        with pytest.raises(DeviceError, match="another program"):
            SerialLidar("tofcam635", device.port)
        with pytest.raises(DeviceError, match="no good frame"):
            lidar.read()


def test_a_missing_port_and_an_unknown_model(tmp_path):
    with pytest.raises(DeviceError, match="no such device"):
        SerialLidar("tofcam635", tmp_path / "absent")
    with pytest.raises(DeviceError, match="choose from tofcam635"):
        open_lidar("velodyne", str(tmp_path / "absent"))


def test_frozen_and_blind_frames_are_faults_but_an_empty_short_range_view_is_not():
    first, second, *_ = SimulatedLidar(Scene())
    nothing = replace(first, range_m=first.range_m * np.nan, valid=first.valid & False)
    check, short_range = RangeCheck(reaches_floor=True), RangeCheck(reaches_floor=False)
    assert [check(first) for _ in range(20)][-1].kind == FaultKind.FROZEN
    assert check(nothing).kind == FaultKind.BLACK
    assert check(second) is None
    assert not any(short_range(nothing) for _ in range(20))
