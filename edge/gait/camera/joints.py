"""Posture and joint motion, in a form that does not depend on telling left from right.

Seen from the side, the network often swaps the near and the far limb. The middle of a pair of
joints does not care; their difference is put right against the stride.
"""

import numpy as np
from numpy.typing import NDArray

from edge.gait.camera.alignment import AlignedPass
from edge.gait.camera.cadence import Cadence
from edge.gait.camera.harmonics import Floats, Phasors, fit_oscillation, oscillation
from edge.vision import pose

_ARMS = np.array([pose.ELBOWS, pose.WRISTS])
_LEGS = np.array([pose.KNEES, pose.ANKLES, pose.HEELS, pose.TOES])
_PAIRS = np.array([(pose.NOSE,) * 2, pose.EARS, pose.SHOULDERS, pose.HIPS, *_ARMS, *_LEGS])
_USUAL_HEIGHT_M = 1.7

POSTURE_SIZE = 5 * len(_PAIRS)
MOTION_SIZE = 4 * (len(_PAIRS) + len(_ARMS) + len(_LEGS))


def posture_and_motion(walk: AlignedPass, cadence: Cadence) -> tuple[Floats, Floats]:
    """Both in body heights."""
    joints = np.concatenate([walk.points, walk.world_m / _USUAL_HEIGHT_M], axis=2)
    posture, bounce = fit_oscillation(2 * cadence.stride_rad, joints[:, _PAIRS].mean(axis=2))
    swings = [_swing(walk, cadence.stride_rad, limbs) for limbs in (_ARMS, _LEGS)]
    motion = np.concatenate([bounce[:, :2], *swings]).ravel()
    return posture.ravel(), np.concatenate([motion.real, motion.imag])


def _swing(walk: AlignedPass, stride_rad: Floats, pairs: NDArray[np.int_]) -> Phasors:
    """Phasors of half the offset from one side's joints to the other's."""
    offsets = (walk.points[:, pairs[:, 0]] - walk.points[:, pairs[:, 1]]) / 2
    if walk.frontality > 0.5:  # left and right are plain, and a swing shows as up and down
        sides = np.sign(offsets[..., 0].sum(axis=1))
        return fit_oscillation(stride_rad, offsets * sides[:, None, None])[1]
    sides = np.sign(offsets[:, 1, 0] * np.cos(stride_rad))
    for _ in range(4):
        _, phasors = fit_oscillation(stride_rad, offsets * sides[:, None, None])
        sides = np.sign((oscillation(stride_rad, phasors) * offsets).sum(axis=(1, 2)))
    return phasors
