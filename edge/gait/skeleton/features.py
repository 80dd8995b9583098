"""Body dimensions and joint dynamics, as rows of numbers that are all in metres."""

from itertools import combinations

import numpy as np

from edge.gait.skeleton.anatomy import HIPS, OPPOSITE
from edge.gait.skeleton.body_frame import MIRROR
from edge.gait.skeleton.cycle import Cycle
from edge.gait.skeleton.signals import RATE_HZ, median
from hal.skeleton import JOINTS
from hal.skeleton.clip import Floats

JOINT_PAIRS = list(combinations(range(len(JOINTS)), 2))
_PLACED = [joint for joint in range(len(JOINTS)) if joint != HIPS[1]]  # the hips mirror each other

# The columns of a row.
DISTANCES = slice(0, len(JOINT_PAIRS))  # mean over a stride, between every two joints
POSTURE = slice(DISTANCES.stop, DISTANCES.stop + 3 * len(_PLACED))  # mean place of each joint
SWING = slice(POSTURE.stop, POSTURE.stop + 6 * len(_PLACED))  # its cosine and sine over a stride
CADENCE = SWING.stop
ROW_LENGTH = CADENCE + 1

MOST_PARTS = 8
_PART_S = 2.5  # about what a doorway sees
_HARMONICS = 2  # the second is fitted so that it cannot leak into the others, but is not kept
_RIDGE_FRAMES = 2.0  # pulls a harmonic that few frames constrain towards zero
_CADENCE_M_PER_HZ = 0.2  # so that cadence varies about as much as a joint's place


def feature_rows(cycle: Cycle) -> Floats:
    """Row 0 describes the whole walk. A long walk has further rows, each for a part of it."""
    frames = np.flatnonzero(cycle.walking)
    waves = _waves(cycle.phase_rad[frames])
    body_m = _completed(cycle.body_m[frames], cycle.phase_rad[frames])
    first, second = np.transpose(JOINT_PAIRS)
    distances_m = np.linalg.norm(body_m[:, first] - body_m[:, second], axis=2)
    series = np.hstack([distances_m, body_m[:, _PLACED].reshape(len(frames), -1)])
    rates_hz = np.gradient(cycle.phase_rad)[frames] * RATE_HZ / (2 * np.pi)

    def row(part: slice) -> Floats:
        mean, cosine, sine, *_ = _fit(waves[part], series[part])
        cadence = _CADENCE_M_PER_HZ * median(rates_hz[part])
        return np.hstack([mean, cosine[POSTURE], sine[POSTURE], cadence])

    parts = min(round(len(frames) / (_PART_S * RATE_HZ)), MOST_PARTS)
    length = round(_PART_S * RATE_HZ)
    starts = np.linspace(0, len(frames) - length, parts if parts > 1 else 0).astype(int)
    return np.array([row(slice(None)), *(row(slice(start, start + length)) for start in starts)])


def _completed(body_m: Floats, phase_rad: Floats) -> Floats:
    """Fills each gap with where that joint is at the same phase of other strides.

    The opposite joint, mirrored and half a stride later, covers phases that were never seen.
    """
    mirrored_m = body_m[:, OPPOSITE] * MIRROR
    waves = _waves(np.concatenate([phase_rad, phase_rad + np.pi]))
    weights = np.repeat([1.0, 0.3], len(body_m))[:, None]
    completed_m = body_m.copy()
    for joint in np.flatnonzero(np.isnan(body_m[..., 0]).any(axis=0)):
        places_m = np.concatenate([body_m[:, joint], mirrored_m[:, joint]])
        seen = np.isfinite(places_m[:, 0])
        gaps = np.flatnonzero(~seen[: len(body_m)])
        fitted = _fit((waves * weights)[seen], (places_m * weights)[seen], ridge_frames=0.1)
        completed_m[gaps, joint] = waves[gaps] @ fitted
    return completed_m


def _waves(phase_rad: Floats) -> Floats:
    turns = [wave(k * phase_rad) for k in range(1, _HARMONICS + 1) for wave in (np.cos, np.sin)]
    return np.column_stack([np.ones_like(phase_rad), *turns])


def _fit(waves: Floats, series: Floats, ridge_frames: float = _RIDGE_FRAMES) -> Floats:
    """Least squares, so that the mean does not depend on which part of a stride was seen twice."""
    ridge = np.diag([0.0] + [ridge_frames] * 2 * _HARMONICS)
    return np.asarray(np.linalg.solve(waves.T @ waves + ridge, waves.T @ series))
