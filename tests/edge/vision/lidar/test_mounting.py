"""The floor and the mounting pose, from simulated ranges."""

import numpy as np
import pytest

from edge.vision.lidar.mounting import Mounting, find_mounting
from hal.lens import PinholeLens
from hal.sim import HEAD_ON, Scene, SimulatedLidar, Viewpoint, walker


def points(scene=None, frame=0, **options):
    frames = iter(SimulatedLidar(scene or Scene(duration_s=0.1), **options))
    return next(f for f in frames if f.sequence == frame).points_m()


def assert_mounted(found, height_m, pitch_deg, roll_deg=0.0):
    assert found.height_m == pytest.approx(height_m, abs=0.07)  # from one noisy frame
    assert (found.pitch_deg, found.roll_deg) == pytest.approx((pitch_deg, roll_deg), abs=1.5)


@pytest.mark.parametrize(("height_m", "pitch_deg"), [(2.1, 20), (2.6, 45), (1.2, 0), (2.1, 9)])
@pytest.mark.parametrize("daylight", [0, 0.5])
def test_finds_height_and_pitch(height_m, pitch_deg, daylight):
    viewpoint = Viewpoint((0, 0.05, height_m), pitch_deg=pitch_deg)
    assert_mounted(
        find_mounting(points(viewpoint=viewpoint, daylight=daylight)), height_m, pitch_deg
    )


def test_finds_roll_and_stands_the_room_upright():
    cos, sin = np.cos(np.radians(8)), np.sin(np.radians(8))
    roll = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    found = find_mounting(points() @ roll.T)
    assert_mounted(found, 2.1, 20, 8)
    in_room_m = np.array([0.5, 3.05, 1.0])
    placed_m = found.to_floor(HEAD_ON.to_sensor(in_room_m) @ roll.T)
    assert placed_m == pytest.approx([0.5, 3.0, 1.0], abs=0.04)


def test_holes_wild_ranges_a_door_frame_and_a_person_do_not_mislead():
    seen = points(Scene([walker(1, route=((0, 3), (0, 0)), start_s=0)]))
    rng = np.random.default_rng(0)
    seen[rng.random(seen.shape[:2]) < 0.3] = np.nan
    wild = rng.random(seen.shape[:2]) < 0.05
    seen[wild] *= rng.uniform(0.2, 1.5, (wild.sum(), 1))
    seen[:, :8] *= 0.4 / seen[:, :8, 2:]
    assert_mounted(find_mounting(seen), 2.1, 20)


def test_a_table_top_is_not_the_floor():
    rays = PinholeLens.from_view(60, 100, 40).rays().astype(float)
    fall = -rays @ Mounting(2.1, 50, 0).axes[2]
    heights_m = np.where(np.arange(100)[:, None] > 40, 0.75, 0.0)
    assert_mounted(find_mounting(rays * ((2.1 - heights_m) / fall)[..., None]), 2.1, 50)


def test_no_floor_is_none():
    assert find_mounting(points(model="maixsense_a010")) is None  # nothing within its reach
    assert find_mounting(points(viewpoint=Viewpoint((0, 4.4, 2.1), pitch_deg=10))) is None  # a wall
    person = Scene([walker(1, route=((0, 1.2), (0, 0)), start_s=0)])
    assert find_mounting(points(person, model="maixsense_a010")) is None
    rays = PinholeLens.from_view(60, 100, 40).rays()
    for seed in range(5):
        assert find_mounting(rays * np.random.default_rng(seed).uniform(1, 6, (100, 60, 1))) is None
