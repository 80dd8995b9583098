import numpy as np
import pytest

from hal.sim import Person, Stop, walker
from hal.sim.gait import RATE_HZ, walk_straight
from hal.sim.geometry import unit
from hal.skeleton import JOINTS


def walk(seed, stop=None):
    person = Person.from_seed(seed)
    return person, *walk_straight(person.build, person.gait, 7, stop, np.random.default_rng(seed))


@pytest.mark.parametrize("stop", [None, Stop(3, 2)])
def test_feet_neither_skate_nor_sink_and_bones_keep_their_length(stop):
    for seed in range(30):
        person, _, points = walk(seed, stop)
        for name in ("left_heel", "left_toe", "right_heel", "right_toe"):
            track = points[name]
            down = (track[1:, 2] < 1e-9) & (track[:-1, 2] < 1e-9)
            assert down.mean() > 0.15
            assert track[:, 2].min() > -1e-9
            assert np.abs(np.diff(track, axis=0)[down]).max() * RATE_HZ < 0.01
        shank_m = np.linalg.norm(points["left_knee"] - points["left_ankle"], axis=1)
        assert shank_m == pytest.approx(person.build.shank * person.build.height_m)


def test_speed_knees_and_bounce_are_in_human_ranges():
    for seed in range(30):
        _, times_s, points = walk(seed)
        hip, knee, ankle = (points[f"left_{name}"] for name in ("hip", "knee", "ankle"))
        knee_deg = np.degrees(np.arccos(np.sum(unit(knee - hip) * unit(ankle - knee), axis=1)))
        assert 0.8 < (hip[-1, 0] - hip[0, 0]) / times_s[-1] < 1.8
        assert knee_deg.min() < 22
        assert 50 < knee_deg.max() < 85
        assert 0.01 < np.ptp(hip[:, 2]) < 0.08


def test_a_stop_is_still_with_the_feet_together_where_asked():
    _, times_s, points = walk(4, Stop(after_m=3, duration_s=5))
    standing = (times_s > 4.5) & (times_s < 6.5)
    assert max(np.ptp(track[standing], axis=0).max() for track in points.values()) < 1e-6
    for name in ("left_ankle", "right_ankle", "left_hip"):
        assert points[name][standing, 0] == pytest.approx(3, abs=0.05)
    assert points["left_hip"][-1, 0] == pytest.approx(7, abs=0.1)


def test_walks_repeat_by_seed_and_vary_in_motion_but_not_in_build():
    first, again, other = (walker(3, number).joints_m(3.0) for number in (1, 1, 2))
    thigh = [JOINTS.index("left_hip"), JOINTS.index("left_knee")]
    first_m, other_m, stranger_m = (
        np.linalg.norm(np.diff(joints[thigh], axis=0))
        for joints in (first, other, walker(4, 1).joints_m(3.0))
    )
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.02
    assert first_m == pytest.approx(other_m)
    assert first_m != pytest.approx(stranger_m, abs=1e-3)
