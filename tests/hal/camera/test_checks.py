import numpy as np
import pytest

from hal.camera.checks import FrameNumbering, PictureCheck
from hal.frames import Frame
from hal.live import FaultKind


def kinds(images):
    """The verdicts on pictures that come a second apart."""
    check = PictureCheck(frozen_after_s=2.0)
    faults = [check(Frame(index, float(index), image)) for index, image in enumerate(images)]
    return [fault and fault.kind for fault in faults]


def noisy(level, seed):
    return np.random.default_rng(seed).integers(level, level + 4, (120, 160, 3), np.uint8)


@pytest.mark.parametrize("level", [0, 16])
def test_black_is_named_despite_noise_and_a_hot_pixel(level):
    black = noisy(level, 1)
    black[0, 0] = 255
    assert kinds([noisy(90, 0), black, noisy(90, 2)]) == [None, FaultKind.BLACK, None]


def test_a_dim_or_still_scene_is_no_fault():
    lamp = noisy(0, 0)
    lamp[40:60, 40:60] = 80
    assert kinds([lamp, *(noisy(25, seed) for seed in range(6))]) == 7 * [None]


def test_one_picture_again_and_again_is_named_until_it_changes():
    images = 5 * [noisy(90, 0)] + [noisy(90, 1)]
    assert kinds(images) == [None, None, None, FaultKind.FROZEN, FaultKind.FROZEN, None]


def test_lost_frames_leave_gaps_despite_jitter():
    chance = np.random.default_rng(0)
    kept = [index for index in range(300) if index < 5 or chance.random() > 0.1]
    numbering = FrameNumbering()
    assert [numbering.next(index / 30 + chance.uniform(0, 0.002)) for index in kept] == kept


def test_a_camera_that_slows_down_soon_stops_counting_gaps():
    numbering = FrameNumbering()
    numbers = [numbering.next(time_s) for time_s in np.cumsum(30 * [1 / 30] + 30 * [1 / 15])]
    assert set(np.diff(numbers[-14:])) == {1}
