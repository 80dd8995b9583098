"""Cutting a path into passes. Paths are in body heights, seen at 8 poses a second."""

from types import SimpleNamespace

import numpy as np
import pytest

from edge.vision.figure import Figure
from edge.vision.passes import PassCutter, ground_velocity

FOCAL_PX = 320


def path(*corners, noise_px=0.5):
    """Poses along straight lines between (time_s, heights to the right, heights away)."""
    rng = np.random.default_rng(0)
    corners_s, *axes = np.transpose(corners)
    times_s = np.arange(0, corners_s[-1], 1 / 8)
    right, away = (np.interp(times_s, corners_s, axis) for axis in axes)
    figures = np.column_stack([FOCAL_PX * right / away, 0 * away, FOCAL_PX / away])
    figures += rng.normal(0, noise_px, figures.shape)
    return [
        SimpleNamespace(time_s=time_s, figure=Figure(*figure))
        for time_s, figure in zip(times_s, figures, strict=True)
    ]


def spans_s(poses):
    cutter = PassCutter(FOCAL_PX)
    passes = [*map(cutter.add, poses), cutter.finish()]
    return [(cut[0].time_s, cut[-1].time_s) for cut in passes if cut]


@pytest.mark.parametrize(
    ("end", "velocity"), [((1, 0.7, 3), 0.7), ((1, -0.7, 3), -0.7), ((1, 0, 2.3), 0.7j)]
)
def test_velocity_is_in_body_heights_whatever_the_direction(end, velocity):
    assert ground_velocity(path((0, 0, 3), end), FOCAL_PX) == pytest.approx(velocity, abs=0.05)


@pytest.mark.parametrize("end", [(4, 2.8, 4), (4, -2.8, 4), (4, 0, 1.5), (4, 1.5, 2)])
def test_a_straight_walk_is_one_whole_pass(end):
    assert spans_s(path((0, 0, 4), end)) == [(0, 3.875)]


@pytest.mark.parametrize("turn", [(3, 2.1, 4), (3, 0, 1.9)])
def test_turning_back_gives_two_passes_and_neither_spans_the_turn(turn):
    there, back = spans_s(path((0, 0, 4), turn, (6, 0, 4)))
    assert there[0] == 0 and 2.3 < there[1] <= 3 <= back[0] < 3.7 and back[1] == 5.875


def test_a_pause_belongs_to_neither_pass():
    before, after = spans_s(path((0, 0, 3), (3, 2, 3), (8, 2, 3), (11, 4, 3)))
    assert 2.3 < before[1] <= 3 and 7.8 < after[0] < 8.7


def test_standing_is_no_pass():
    cutter = PassCutter(FOCAL_PX)
    for pose in path((0, 0, 3), (30, 0, 3)):
        assert cutter.add(pose) == []
    assert cutter.has_stood and cutter.finish() == []


def test_an_endless_walk_is_cut_so_that_memory_is_bounded():
    spans = spans_s(path((0, 0, 3), (40, 28, 3)))
    assert [round(end_s - start_s) for start_s, end_s in spans] == [15, 15, 10]


def test_the_pass_so_far_can_be_read_without_ending_it():
    cutter, poses = PassCutter(FOCAL_PX), path((0, 0, 3), (2, 1.4, 3))
    for pose in poses:
        cutter.add(pose)
    assert cutter.so_far() == poses == cutter.finish()
    assert cutter.so_far() == []
