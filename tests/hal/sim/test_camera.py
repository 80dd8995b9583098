import cv2
import numpy as np
import pytest

from hal.errors import StridegateError
from hal.lens import PinholeLens
from hal.sim import (
    SIDE,
    CameraFlaws,
    Scene,
    SimulatedCamera,
    Viewpoint,
    film_walk,
    moving_box,
    played,
    walker,
)
from hal.sim.solids import Solids, cast
from hal.skeleton import SkeletonClip, read_skeleton_file

CLEAN = CameraFlaws(noise_levels=0, shadow=0)


def change(camera, sequence):
    return camera.frame(sequence).image.astype(int) - camera.frame(0).image


def test_a_walk_repeats_exactly_and_starts_and_ends_in_an_empty_room():
    camera = film_walk(3, 2, size_px=(160, 120), rate_hz=10)
    frames = list(camera)
    again = film_walk(3, 2, size_px=(160, 120), rate_hz=10).frame(30)
    assert [frame.time_s for frame in frames] == [n / 10 for n in range(len(frames))]
    assert np.array_equal(frames[30].image, again.image)
    assert [camera.truth(n).mask.any() for n in (0, 30, len(frames) - 1)] == [False, True, False]
    assert camera.read(0) is None


@pytest.mark.parametrize("view", ["side", "head_on"])
def test_the_truth_matches_the_picture(view):
    camera = film_walk(1, view=view, flaws=CLEAN)
    truth = camera.truth(85)
    changed = np.abs(change(camera, 85)).max(axis=2) > 0
    assert changed[truth.mask > 0].mean() > 0.99
    assert not changed[cv2.dilate(truth.mask, np.ones((3, 3))) == 0].any()
    columns, rows = np.rint(truth.joints_px[0]).astype(int).T
    under_skin_m = truth.joints_m[0, :, 2] - truth.z_m[rows, columns]
    assert (under_skin_m > 0).all()
    assert np.median(under_skin_m) < 0.25


def test_capsules_agree_with_a_dense_row_of_spheres_from_any_side():
    rng = np.random.default_rng(0)
    lens, eye = PinholeLens.from_view(40, 40, 30), Viewpoint((0, 0, 0))
    rays = lens.rays().reshape(-1, 3) @ eye.axes
    for trial in range(40):
        start = np.array([0, 2, 0]) + rng.normal(0, 0.05, 3)
        axis = rng.normal(0, 1, 3) * (1, 1 + 20 * (trial % 2), 1)  # every other one is end-on
        end, taper = start + 0.4 * axis / np.linalg.norm(axis), rng.uniform(0.5, 1.6)
        row = start, end, rng.normal(0, 1, 3), [0.1] * 3, taper, False, np.ones(4, "f4"), 1
        seen = cast(Solids(*(np.array([x]) for x in row)), eye, lens, np.full(1600, 9, "f4"))

        square = np.sum(rays**2, axis=1, keepdims=True)
        centres, radii = np.linspace(start, end, 100), np.linspace(0.1, 0.1 * taper, 100)
        along = rays @ centres.T / square
        inside = along**2 - (np.sum(centres**2, axis=1) - radii**2) / square
        z_m = np.where(inside > 0, along - np.sqrt(np.abs(inside)), 9).min(axis=1)
        assert len(np.setxor1d(seen.pixel, np.flatnonzero(z_m < 9))) <= 1
        assert np.quantile(np.abs(seen.z_m - z_m[seen.pixel]), 0.98) < 1e-3


def test_the_nearer_actor_hides_the_farther():
    box = moving_box((0.5, 2.0, 1.0), 1.2, route=((1.5, 7), (1.5, 0)))
    alone = SimulatedCamera(Scene([walker(1)])).truth(90)
    both = SimulatedCamera(Scene([walker(1), box])).truth(90)
    hidden = (alone.labels == 1) & (both.labels == 2)
    assert 0.2 < hidden.sum() / (alone.labels == 1).sum() < 0.9
    assert np.median(both.z_m[both.labels == 2]) == pytest.approx(2.25, abs=0.12)
    assert np.isnan(both.joints_m[1]).all()


def test_a_shadow_darkens_the_floor_outside_the_mask():
    camera = film_walk(1, flaws=CameraFlaws(noise_levels=0, shadow=0.4))
    outside = cv2.dilate(camera.truth(85).mask, np.ones((3, 3))) == 0
    ratio = (camera.frame(85).image / camera.frame(0).image)[outside]
    assert ratio.max() == 1
    assert ratio.min() == pytest.approx(0.6, abs=0.02)


def test_noise_exposure_shake_and_drops_have_the_size_asked_for():
    def empty(**flaws):
        return SimulatedCamera(Scene(duration_s=8), size_px=(160, 120), flaws=CameraFlaws(**flaws))

    assert change(empty(noise_levels=4), 1).std() == pytest.approx(4 * 2**0.5, rel=0.05)
    jumpy = empty(exposure_jumps=((1, 0.5), (2, 1.2)))
    means = np.array([jumpy.frame(n).image.mean() for n in (24, 25, 50)])
    assert means / means[0] == pytest.approx([1, 0.5, 1.2], abs=0.01)
    assert 10 <= 200 - len(list(empty(dropped_share=0.1))) <= 32

    steady, shaken = film_walk(1), film_walk(1, flaws=CameraFlaws(shake_px=3))
    shift_px = (shaken.truth(85).joints_px - steady.truth(85).joints_px)[0, 0]
    greys = [camera.frame(85).image.mean(axis=2) for camera in (steady, shaken)]
    assert np.linalg.norm(shift_px) > 1
    assert cv2.phaseCorrelate(*greys)[0] == pytest.approx(shift_px, abs=0.5)


def test_a_played_skeleton_is_stood_on_its_route_and_its_gaps_are_filled():
    source = walker(2, route=((5, 5), (8, 1))).skeleton
    joints_m = source.joints_m + np.array([0, 0, 3])
    joints_m[100:104, 3] = np.nan
    actor = played(SkeletonClip(source.times_s, joints_m), route=((0, 6), (0, 1)))
    result_m = actor.skeleton.joints_m
    assert np.abs(result_m[..., 2] - source.joints_m[..., 2]).max() < 0.02
    assert result_m[[0, -1], 0, :2] == pytest.approx(np.array([[0, 6], [0, 1]]), abs=0.2)
    assert SimulatedCamera(Scene([actor]), SIDE).truth(60).mask.any()

    joints_m[:, 3] = np.nan
    with pytest.raises(StridegateError, match="right_wrist"):
        played(SkeletonClip(source.times_s, joints_m))


def test_a_real_c3d_walk_comes_towards_the_door(data):
    clip = read_skeleton_file(min((data / "head_on").rglob("*.c3d")), None, None)
    camera = SimulatedCamera(Scene([played(clip)]), "head_on")
    far, near = camera.truth(15), camera.truth(60)
    assert far.joints_m[0, 0, 2] - near.joints_m[0, 0, 2] > 1
    assert 0 < far.mask.sum() < near.mask.sum()
