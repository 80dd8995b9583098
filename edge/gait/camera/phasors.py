"""The mean silhouette and the phasor image (Boyd, Video Phase-Locked Loops in Gait, 2001)."""

import numpy as np

from edge.gait.camera.alignment import SILHOUETTE_SHAPE, AlignedPass
from edge.gait.camera.cadence import Cadence
from edge.gait.camera.harmonics import Floats, Phasors, fit_oscillation, oscillation
from edge.native.pll import PhaseLockedLoops

_STEPS_TO_SEE_A_STRIDE = 2.2


def silhouette_and_phasors(walk: AlignedPass, cadence: Cadence) -> tuple[Floats, Phasors]:
    """From the front, the beat of the steps is symmetric and that of the stride is lopsided, so
    one image holds both without loss."""
    step_rad = 2 * cadence.stride_rad
    mean, phasors = _lock(walk, _without_stride(walk, cadence), step_rad, cadence.steps_per_s)
    if walk.frontality > 0.01:
        lopsided = (walk.silhouettes - walk.silhouettes[..., ::-1]) / 2
        _, at_stride_rate = _lock(walk, lopsided, cadence.stride_rad, cadence.steps_per_s / 2)
        phasors = phasors + walk.frontality * at_stride_rate
    return mean, phasors


def _without_stride(walk: AlignedPass, cadence: Cadence) -> Floats:
    """What beats once a stride would leak into the steps' phasors, the more the fewer the poses."""
    if walk.times_s[-1] * cadence.steps_per_s < _STEPS_TO_SEE_A_STRIDE:
        return walk.silhouettes
    step_rad, weights = 2 * cadence.stride_rad, walk.in_picture + 1e-3
    mean, steps = fit_oscillation(step_rad, walk.silhouettes, weights)
    rest = walk.silhouettes - mean - oscillation(step_rad, steps)
    _, stride = fit_oscillation(cadence.stride_rad, rest, weights)
    return walk.silhouettes - oscillation(cadence.stride_rad, stride)


def _lock(
    walk: AlignedPass, patches: Floats, phase_rad: Floats, frequency_hz: float
) -> tuple[Floats, Phasors]:
    """A pass is over before cold loops would lock, so they start from a fit to the whole of it."""
    mean, seeds = fit_oscillation(phase_rad, patches, walk.in_picture + 1e-3)
    patches = np.where(walk.in_picture, patches, mean + oscillation(phase_rad, seeds))
    start = np.exp(1j * phase_rad[0])
    loops = PhaseLockedLoops(SILHOUETTE_SHAPE, frequency_hz)
    loops.seed(frequency_hz, mean, seeds * start)
    loops.run(patches.astype(np.float32), np.diff(walk.times_s, prepend=0))
    return mean, loops.phasors() / start
