"""Joints in axes that the walker carries along, which takes the sensor's view out of them."""

import numpy as np

from edge.gait.skeleton.anatomy import ANKLES, HIPS, KNEES, NECK, OPPOSITE, SHOULDERS
from edge.gait.skeleton.signals import local_mean, local_sum, median
from hal.skeleton.clip import Floats

RIGHT, FORWARD, UP = range(3)
MIRROR = np.array([-1.0, 1.0, 1.0])  # left for right

_HEADING_SIGMA_S = 0.5
_SHOULDER_WEIGHT = 0.1  # enough to give a heading to somebody who stands still
_BEND_WEIGHT = 4.0  # a knee's bend is about a quarter of the body's width
_CLEAR_BEND_M = 0.025


def to_body_frame(joints_m: Floats) -> Floats:
    """A repaired clip's joints, in metres RIGHT, FORWARD and UP of the point between the hips."""
    joints_m = joints_m - joints_m[:, HIPS].mean(axis=1, keepdims=True)
    level_m = joints_m @ _level_axes(joints_m).T
    ground = level_m[..., 0] + 1j * level_m[..., 1]
    turned = ground * np.exp(-1j * _rightward(level_m))[:, None]
    body_m = np.stack([turned.real, turned.imag, level_m[..., 2]], axis=2)
    if median(_knee_bend(body_m))[FORWARD] < -_CLEAR_BEND_M:
        # Knees do not bend backwards: left and right were swapped throughout.
        return np.asarray(body_m[:, OPPOSITE] * [-1.0, -1.0, 1.0])
    return body_m


def _level_axes(joints_m: Floats) -> Floats:
    """Rows of a rotation whose third axis runs from the knees to the neck, as a sensor may tilt."""
    up = np.nansum(joints_m[:, NECK] - joints_m[:, KNEES].mean(axis=1), axis=0)
    axes = np.linalg.svd(up[None])[2][[1, 2, 0]]
    axes[2] *= np.sign(axes[2] @ up) or 1.0
    axes[0] *= np.linalg.det(axes)
    return np.asarray(axes)


def _rightward(level_m: Floats) -> Floats:
    """For each frame, the angle in radians of the walker's right.

    It is taken square to the line along which the legs swing, since shoulders seen from the side
    come out skewed. A line has no sign, so its angle is averaged doubled.
    """

    def span(pair: list[int]) -> Floats:
        return level_m[:, pair[0], :2] - level_m[:, pair[1], :2]

    def doubled(vectors: Floats) -> Floats:
        x, y = vectors.T
        return local_sum(np.column_stack([x * x - y * y, 2 * x * y]), _HEADING_SIGMA_S)

    shoulders = local_mean(span(SHOULDERS), _HEADING_SIGMA_S / 2)
    swings = [span(pair) - local_mean(span(pair), _HEADING_SIGMA_S) for pair in (KNEES, ANKLES)]
    line = _SHOULDER_WEIGHT * doubled(shoulders) - sum(map(doubled, swings))
    angle = np.arctan2(line[:, 1], line[:, 0]) / 2
    # In full profile the shoulders overlap; the legs, and knees that bend forward, still tell.
    bend = _knee_bend(level_m)
    cues = [*map(span, (SHOULDERS, HIPS, KNEES)), _BEND_WEIGHT * bend[:, [1, 0]] * [1, -1]]
    x, y = np.sum([local_mean(cue, _HEADING_SIGMA_S) for cue in cues], axis=0).T
    leftward = x * np.cos(angle) + y * np.sin(angle) < 0
    return np.asarray(angle + np.pi * leftward)


def _knee_bend(joints_m: Floats) -> Floats:
    """For each frame, how far the knees lie off the line from hips to ankles: forward."""
    hips, knees, ankles = (joints_m[:, pair].mean(axis=1) for pair in (HIPS, KNEES, ANKLES))
    return np.asarray(knees - (hips + ankles) / 2)
