"""The lidar's background model."""

import cv2
import numpy as np
import pytest

from edge.native.range_background import NEARER, NO_RETURN, RangeBackgroundModel

SHAPE = (59, 41)
BOX = (12, 10, 28, 50)
BODY = np.zeros(SHAPE, bool)
BODY[10:50, 12:28] = True


class Lidar:
    """Scenes are ranges with NaN where nothing returns; `returns` is the chance of a reading."""

    def __init__(self, scene_m, returns=1.0):
        self.rng = np.random.default_rng(0)
        self.model = RangeBackgroundModel(*self.shot(scene_m, returns))

    def shot(self, scene_m, returns=1.0):
        range_m = scene_m + self.rng.normal(size=SHAPE) * (0.005 + 0.002 * np.square(scene_m))
        valid = np.isfinite(range_m) & (self.rng.random(SHAPE) < returns)
        return np.where(valid, range_m, 0).astype(np.float32), valid

    def watch(self, scene_m, seconds=0.1, rate_hz=10, hold=(), returns=1.0):
        for _ in range(round(seconds * rate_hz)):
            mask = self.model.apply(*self.shot(scene_m, returns), 1 / rate_hz, hold)
        return mask


def person(range_m, behind_m):
    return np.where(BODY, range_m, behind_m)


def shows_body(mask, value=NEARER):
    return np.array_equal(mask[BODY], np.full(BODY.sum(), value)) and (mask[~BODY] > 0).sum() < 15


@pytest.mark.parametrize(("wall_m", "person_m"), [(1.5, 1.3), (4, 3.4), (7, 5.5), (np.nan, 6)])
def test_a_person_stands_out_from_the_first_frame_and_noise_does_not(wall_m, person_m):
    lidar = Lidar(wall_m)
    assert shows_body(lidar.watch(person(person_m, wall_m)))
    assert not any(lidar.watch(wall_m).any() for _ in range(50))


def test_dark_cloth_is_reported_and_never_learnt_as_zero_metres():
    lidar = Lidar(4.0)
    assert shows_body(lidar.watch(person(np.nan, 4), seconds=3), NO_RETURN)
    np.testing.assert_allclose(lidar.model.range_m(), 4, atol=0.2)


@pytest.mark.parametrize("nonsense", [0, -1, np.nan, np.inf])
def test_an_impossible_range_marked_valid_counts_as_missing(nonsense):
    range_m, valid = np.float32(person(nonsense, 4)), np.ones(SHAPE, bool)
    assert shows_body(Lidar(4.0).model.apply(range_m, valid, 0.1), NO_RETURN)
    assert np.isnan(RangeBackgroundModel(range_m, valid).range_m()[30, 20])


@pytest.mark.parametrize("returns", [0.03, 0.2, 0.5, 0.8, 0.95])
def test_flicker_at_the_range_limit_is_not_foreground(returns):
    lidar = Lidar(7.0, returns)
    assert max((lidar.watch(7.0, returns=returns) > 0).mean() for _ in range(100)) < 0.005
    assert (lidar.watch(person(3, 7), returns=np.where(BODY, 1, returns))[BODY] == NEARER).all()


def test_a_farther_reading_reveals_the_background_and_leaves_no_ghost():
    lidar = Lidar(person(2, 4))
    assert not any(lidar.watch(4.0, hold=[BOX]).any() for _ in range(5))
    assert shows_body(lidar.watch(person(2, 4)))


def test_one_far_outlier_does_not_move_the_background():
    lidar = Lidar(3.0)
    lidar.watch(person(7, 3), seconds=0.5, rate_hz=2)
    assert not lidar.watch(3.0).any()


@pytest.mark.parametrize(("range_m", "value"), [(2, NEARER), (np.nan, NO_RETURN)])
@pytest.mark.parametrize("rate_hz", [4, 30])
def test_only_what_is_not_held_is_absorbed(range_m, value, rate_hz):
    lidar, scene_m = Lidar(4.0), person(range_m, 4)
    assert shows_body(lidar.watch(scene_m, 180, 2, hold=[BOX]), value)
    assert shows_body(lidar.watch(scene_m, 9, rate_hz), value)
    assert not lidar.watch(scene_m, 2, rate_hz).any()
    np.testing.assert_allclose(lidar.model.range_m()[BODY], range_m, atol=0.1)


def test_absorb_takes_only_its_box():
    lidar = Lidar(4.0)
    lidar.model.absorb(*lidar.shot(2.0), (-5, -5, 99, 30))
    mask = lidar.watch(2.0)
    assert not mask[:30].any()
    assert mask[30:].all()


class Twin:
    def __init__(self, range_m):
        self.mean, self.spread = range_m.astype(float), 0.005 + 0.002 * range_m.astype(float) ** 2
        self.returns = np.ones(range_m.shape)
        self.covered_s, self.beyond_s, self.age_s = 0, 0, 0

    def apply(self, range_m, valid, dt_s, held):
        limit = 0.04 + np.maximum(5 * self.spread, 0.015 * self.mean)
        error, unknown = np.where(valid, range_m - self.mean, 0), self.returns < 0.05
        flags = np.where(valid, NEARER * (unknown | (error < -limit)), 128 * (self.returns > 0.9))
        near = cv2.filter2D(np.uint8(flags > 0), -1, np.ones((3, 3)), borderType=0)
        mask = np.where(near >= 4, flags, 0)

        rate = (mask == 0) * dt_s / (min(5, 0.5 + self.age_s) + dt_s / 2)
        covered_s = np.maximum(self.covered_s + np.where((mask > 0) & ~held, dt_s, -2 * dt_s), 0)
        beyond_s = (self.beyond_s + valid * min(dt_s, 0.1)) * ((error > limit) | ~valid)
        absorbed = covered_s >= 10
        replaced = absorbed | (beyond_s >= 0.25) | (unknown & (mask == 0))
        step, pace = error.clip(-limit, limit), rate * (valid & ~replaced)
        self.mean += np.where(replaced, error, pace * step)
        self.spread += pace * (abs(step) - self.spread)
        self.returns = np.where(absorbed, valid, self.returns + rate * (valid - self.returns))
        self.covered_s, self.beyond_s = covered_s * ~absorbed, beyond_s * ~replaced
        self.age_s += dt_s
        return mask


@pytest.mark.parametrize("shape", [(1, 1), (2, 35), (35, 3), (17, 33), (23, 67)], ids=str)
def test_it_matches_its_numpy_twin(shape):
    rng = np.random.default_rng(shape)
    wall_m = rng.uniform(3, 6, shape).astype(np.float32)
    model, twin = RangeBackgroundModel(wall_m, np.ones(shape, bool)), Twin(wall_m)
    held = np.zeros(shape, bool)
    held[:5, :9] = True
    for frame in range(120):
        range_m = np.float32(wall_m + rng.normal(0, 0.05, shape))
        range_m[: shape[0] // 2] -= 2 * (10 < frame < 70)
        valid = rng.random(shape) < 0.97
        valid[:, shape[1] // 2 + 1 :] &= not 30 < frame < 100
        dt_s = rng.choice([0, 1 / 16, 1 / 4, 1 / 2])
        mask = model.apply(range_m, valid, dt_s, [(0, 0, 9, 5)])
        np.testing.assert_array_equal(mask, twin.apply(range_m, valid, dt_s, held))
    expected_m = np.where(twin.returns >= 0.05, twin.mean, np.nan)
    np.testing.assert_allclose(model.range_m(), expected_m, atol=1e-4)


def test_arrays_of_another_shape_or_type_are_refused():
    range_m, valid = np.ones(SHAPE, np.float32), np.ones(SHAPE, bool)
    model = RangeBackgroundModel(range_m, valid)
    for frame in [(range_m[1:], valid), (range_m, valid[1:]), (range_m.astype(float), valid)]:
        with pytest.raises(ValueError, match="expected"):
            model.apply(*frame, 0.1)
        with pytest.raises(ValueError, match="expected"):
            RangeBackgroundModel(*frame)
