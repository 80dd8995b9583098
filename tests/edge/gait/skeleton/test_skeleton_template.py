"""Repair and templates, on simulated walks whose faults are known."""

import numpy as np
import pytest

from edge.gait.skeleton.anatomy import ANKLES, ELBOWS, HIPS, KNEES, OPPOSITE, WRISTS
from edge.gait.skeleton.encoding import decode_rows, encode_rows
from edge.gait.skeleton.features import CADENCE, MOST_PARTS, ROW_LENGTH
from edge.gait.skeleton.repair import repair
from edge.gait.skeleton.template import skeleton_template
from edge.matcher.search import Matcher
from edge.template import NoSampleError
from hal.sim import Person, walker
from hal.skeleton import SkeletonClip

LOWER_LEGS = [*KNEES, *ANKLES]


def walk(person=1, number=0, times_s=None):
    times_s = np.arange(90) / 30 if times_s is None else times_s
    actor = walker(person, number, route=((0, 2 * times_s[-1] + 1), (0, 0)), start_s=0)
    return SkeletonClip(times_s, np.array([actor.joints_m(time_s) for time_s in times_s]))


WALK = walk()


def whole(joints_m):
    return decode_rows(skeleton_template(SkeletonClip(WALK.times_s, joints_m), "test").data)[0]


def swapped(frames, joints=range(13)):
    joints_m = WALK.joints_m.copy()
    joints = np.array(joints)
    joints_m[frames, joints] = joints_m[frames, OPPOSITE[joints]]
    return joints_m


def changed(index, by_m):
    joints_m = WALK.joints_m.copy()
    joints_m[index] += by_m
    return joints_m


def with_another_persons_frames():
    joints_m = WALK.joints_m.copy()
    joints_m[0:50:2] = walk(person=2).joints_m[0:50:2] + np.array([0.9, 0, 0])
    return joints_m


@pytest.mark.parametrize(
    "joints_m",
    [
        pytest.param(swapped(np.s_[::7]), id="single frames swapped"),
        pytest.param(swapped(np.s_[20:45]), id="a run swapped"),
        pytest.param(swapped(np.s_[20:45], [*HIPS, *LOWER_LEGS]), id="legs swapped"),
        pytest.param(swapped(np.s_[50:], LOWER_LEGS), id="lower legs swapped to the end"),
        pytest.param(swapped(np.s_[10:30], [*ELBOWS, *WRISTS]), id="forearms swapped"),
        pytest.param(changed(np.s_[5::9, WRISTS[0]], [0, 2, 0]), id="a wrist on the wall"),
        pytest.param(changed(np.s_[5::9, HIPS[1]], [0, 2, 0]), id="a hip on the wall"),
        pytest.param(changed(np.s_[30:33, KNEES], np.nan), id="missing knees"),
        pytest.param(changed(np.s_[40:42], np.nan), id="missing frames"),
        pytest.param(with_another_persons_frames(), id="another person's frames"),
    ],
)
def test_faults_are_repaired(joints_m):
    clip = repair(SkeletonClip(WALK.times_s, joints_m))
    assert len(clip.times_s) >= 89
    assert np.abs(clip.joints_m - WALK.joints_m[-len(clip.times_s) :]).max() < 0.05


@pytest.mark.parametrize(
    "joints_m",
    [
        pytest.param(changed(np.s_[60:, ANKLES], np.nan), id="feet out of view"),
        pytest.param(changed(np.s_[:, WRISTS[0]], np.nan), id="one wrist hidden"),
        pytest.param(swapped(np.s_[:]), id="swapped throughout"),
    ],
)
def test_long_faults_move_a_template_less_than_another_person_does(joints_m):
    own = whole(WALK.joints_m)
    other = whole(walk(person=2).joints_m)
    assert np.linalg.norm(whole(joints_m) - own) < np.linalg.norm(other - own) / 3


@pytest.mark.parametrize("seed", range(5))
def test_the_view_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    rotation *= np.linalg.det(rotation)
    moved_m = WALK.joints_m @ rotation + rng.normal(0, 5, 3)
    np.testing.assert_allclose(whole(moved_m), whole(WALK.joints_m), atol=0.002)


@pytest.mark.parametrize("person", range(4))
def test_the_cycle_has_the_walkers_cadence(person):
    rate_hz = whole(walk(person).joints_m)[CADENCE] / 0.2
    assert rate_hz == pytest.approx(Person.from_seed(person).gait.strides_per_s, rel=0.1)


def test_short_noisy_uneven_walks_find_their_owner():
    rng = np.random.default_rng(0)

    def seen_by_lidar(person, number):
        times_s = np.cumsum(rng.uniform(0.6, 1.4, 99)) / rng.uniform(10, 26)
        clip = walk(person, number, times_s[times_s < rng.uniform(1.6, 3)])
        clip.joints_m[:] += rng.normal(0, 0.03, clip.joints_m.shape)
        clip.joints_m[-len(clip.times_s) // 4 :, ANKLES] = np.nan
        return skeleton_template(clip, "test")

    matcher = Matcher((str(p), seen_by_lidar(p, number)) for p in range(6) for number in range(3))
    found = [
        matcher.identify([seen_by_lidar(p, number)]).candidates[0].person == str(p)
        for p in range(6)
        for number in (3, 4, 5)
    ]
    assert sum(found) >= 16


def test_sources_are_never_compared():
    matcher = Matcher([("a", skeleton_template(WALK, "markers"))])
    assert matcher.identify([skeleton_template(WALK, "markers")]).person == "a"
    assert not matcher.identify([skeleton_template(WALK, "lidar")]).candidates


def test_a_long_walk_keeps_its_parts_within_the_size_limit():
    template = skeleton_template(walk(times_s=np.arange(900) / 30), "s" * 100)
    assert decode_rows(template.data).shape == (1 + MOST_PARTS, ROW_LENGTH)


def test_rows_survive_encoding_and_other_lengths_are_refused():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 2, ROW_LENGTH) + rng.normal(0, 0.02, (4, ROW_LENGTH))
    data = encode_rows(rows)
    np.testing.assert_allclose(decode_rows(data), rows, atol=0.002)
    for malformed in (b"", data[:-1], data[:ROW_LENGTH], data * 3):
        with pytest.raises(ValueError, match="not a skeleton template"):
            decode_rows(malformed)


@pytest.mark.parametrize(
    ("times_s", "joints_m", "reason"),
    [
        (WALK.times_s[:0], WALK.joints_m[:0], "too_short"),
        (WALK.times_s[:20], WALK.joints_m[:20], "too_short"),
        (WALK.times_s * 1e9, WALK.joints_m, "too_long"),
        (WALK.times_s, WALK.joints_m * np.nan, "no_skeleton"),
        (WALK.times_s, changed(np.s_[:, ELBOWS + WRISTS], np.nan), "missing_elbows_wrists"),
        (WALK.times_s, changed(np.s_[:, KNEES[0]], np.nan), "missing_knees"),
        (WALK.times_s, WALK.joints_m[[0] * 90], "not_walking"),
        (WALK.times_s, WALK.joints_m * 0, "not_walking"),
    ],
)
def test_no_sample_says_why(times_s, joints_m, reason):
    with pytest.raises(NoSampleError, match=f"^{reason}$"):
        skeleton_template(SkeletonClip(times_s, joints_m), "test")


def test_standing_under_lidar_noise_is_no_walk():
    rng = np.random.default_rng(0)
    apart_m = np.linalg.norm(np.diff(WALK.joints_m[:, ANKLES], axis=1), axis=(1, 2))
    for _ in range(30):
        times_s = np.arange(0, rng.uniform(1.5, 4), 1 / rng.uniform(10, 26))
        joints_m = WALK.joints_m[apart_m.argmin()] + rng.normal(0, 0.04, (len(times_s), 13, 3))
        with pytest.raises(NoSampleError, match="not_walking"):
            skeleton_template(SkeletonClip(times_s, joints_m), "test")


@pytest.mark.filterwarnings("error")
def test_any_damage_gives_a_template_or_a_reason():
    rng = np.random.default_rng(0)
    samples = 0
    for _ in range(100):
        joints_m = WALK.joints_m + rng.normal(0, rng.choice([0.01, 0.1, 1]), WALK.joints_m.shape)
        joints_m[rng.random((90, 13)) < rng.choice([0, 0.3, 0.8])] = rng.choice([np.nan, np.inf])
        joints_m[rng.integers(90) :, rng.integers(13, size=3)] = np.nan
        try:
            assert np.abs(whole(joints_m)).max() < 3
            samples += 1
        except NoSampleError:
            pass
    assert 0 < samples < 100
