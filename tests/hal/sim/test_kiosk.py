import numpy as np
import pytest

from hal.sim.kiosk import Showing, SimulatedFaceSensor


def film(*people):
    return list(SimulatedFaceSensor([Showing(p, duration_s=0.1, approach_m=0) for p in people]))


def test_a_seed_fixes_every_pixel():
    (first, _), (again, _), (other, _) = film(1), film(1), film(2)
    assert np.array_equal(first.image, again.image)
    assert np.array_equal(first.depth_m, again.depth_m)
    assert not np.array_equal(first.image, other.image)


def test_showings_follow_each_other_at_their_distance():
    frames = film(1, 2)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(4) / 15)
    assert frames[3].depth_m[160, 160] == pytest.approx(0.55, abs=0.04)
