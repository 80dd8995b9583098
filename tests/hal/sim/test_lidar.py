import numpy as np
import pytest

from hal.sim import BLACK_OUTFIT, Scene, SimulatedLidar, walker


def first_look(start_y_m, daylight=0.0, outfit=None):
    person = walker(3, route=((0, start_y_m), (0, 0)), start_s=0, outfit=outfit)
    lidar = SimulatedLidar(Scene([person]), daylight=daylight)
    return lidar.read(), lidar.truth(0)


def on_body(frame, truth):
    """The median range error and the median intensity."""
    body = truth.labels == 1
    return np.nanmedian(np.abs(frame.range_m - truth.z_m)[body]), np.median(frame.intensity[body])


def test_light_falls_off_and_noise_grows_with_distance_and_daylight():
    near_error_m, near_light = on_body(*first_look(2.5))
    far_error_m, far_light = on_body(*first_look(5))
    sunny_error_m, _ = on_body(*first_look(2.5, daylight=1))
    assert 0.002 < near_error_m < 0.02
    assert far_error_m > 2 * near_error_m
    assert sunny_error_m > 1.5 * near_error_m
    assert near_light / far_light == pytest.approx(3.5, abs=1)


def test_edges_give_flying_pixels_between_the_body_and_the_room():
    frame, truth = first_look(3)
    flying = (truth.labels == 0) & (truth.z_m - frame.range_m > 0.3)
    assert 20 < flying.sum() < 500


def test_black_cloth_leaves_holes_that_are_not_zero_metres():
    frame, truth = first_look(3, outfit=BLACK_OUTFIT)
    assert 0.03 < frame.valid[truth.labels == 1].mean() < 0.4
    assert np.isnan(frame.range_m[~frame.valid]).all()
