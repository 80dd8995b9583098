"""Tells walking from anything else that legs do, one step at a time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge.gait.skeleton.anatomy import ANKLES, KNEES, NECK, WRISTS
from edge.gait.skeleton.body_frame import FORWARD, RIGHT, UP
from edge.gait.skeleton.signals import RATE_HZ, local_mean
from hal.skeleton.clip import Floats

_ANKLE_TO_KNEE_LEAD = 2.2  # the feet swing this much further than the knees
_LEAD_SMOOTHING_S = 0.03
_LIFT_SMOOTHING_S = 0.1
_APART_M = 0.06  # a step lasts while one foot is this far ahead
_PASSING_M = 0.2  # feet that close to within this, and part again by as much, have passed
_LEAST_STEP_M = 0.15
_LONGEST_STEP_S = 0.9  # at half its length or more
_LONGEST_PAUSE_S = 0.6  # between two steps of one bout
_MOST_LIFT = 0.75  # of one foot above the other, as a share of the step's length
_WIDEST_STANCE_M = 0.45  # twisting with the feet planted apart looks like steps from the hips
_LEAST_UPRIGHT = np.cos(np.radians(35))  # of the trunk


@dataclass(frozen=True, slots=True)
class Step:
    frames: slice
    foot: int  # that is labelled as being ahead: 1 for the right, -1 for the left


def foot_lead(body_m: Floats) -> Floats:
    """How far the right foot is ahead of the left, in metres; by the knees if need be."""
    knees_m, ankles_m = (_span(body_m, pair, FORWARD) for pair in (KNEES, ANKLES))
    return np.where(np.isnan(ankles_m), _ANKLE_TO_KNEE_LEAD * knees_m, ankles_m)


def find_bouts(body_m: Floats) -> list[list[Step]]:
    """Runs of two or more steps with no pause."""
    lead_m = local_mean(foot_lead(body_m), _LEAD_SMOOTHING_S)
    lift_m = np.abs(local_mean(_span(body_m, ANKLES, UP), _LIFT_SMOOTHING_S))
    straddling = np.abs(_span(body_m, ANKLES, RIGHT)) > _WIDEST_STANCE_M
    neck_m = body_m[:, NECK]
    stooped = neck_m[:, UP] < _LEAST_UPRIGHT * np.linalg.norm(neck_m, axis=1)
    hands_raised = body_m[:, WRISTS, UP].min(axis=1) > neck_m[:, UP]
    bouts: list[list[Step]] = []
    for frames in _swings(lead_m):
        apart_m = np.abs(lead_m[frames])
        if (
            apart_m.max() < _LEAST_STEP_M
            or (apart_m > apart_m.max() / 2).sum() > _LONGEST_STEP_S * RATE_HZ
            or lift_m[frames][apart_m.argmax()] > _MOST_LIFT * apart_m.max()
            or straddling[frames].mean() > 0.3
            or stooped[frames].mean() > 0.5
            or hands_raised[frames].mean() > 0.2
        ):
            continue
        if not bouts or frames.start - bouts[-1][-1].frames.stop > _LONGEST_PAUSE_S * RATE_HZ:
            bouts.append([])
        bouts[-1].append(Step(frames, int(np.sign(lead_m[frames.start]))))
    return [steps for steps in bouts if len(steps) > 1]


def _span(body_m: Floats, pair: list[int], axis: int) -> Floats:
    return body_m[:, pair[0], axis] - body_m[:, pair[1], axis]


def _swings(lead_m: Floats) -> list[slice]:
    """Cuts wherever the feet pass each other.

    From the side, a tracker may call whichever leg is ahead the right one. The lead then bounces
    off zero instead of crossing it.
    """
    foot = np.sign(lead_m) * (np.abs(lead_m) > _APART_M)
    apart_m = np.abs(lead_m)
    swings = []
    for start, stop in pairwise(np.flatnonzero(np.diff(foot, prepend=0, append=0)).tolist()):
        if not foot[start]:
            continue
        run_m = apart_m[start:stop]
        rims_m = np.minimum(np.maximum.accumulate(run_m), np.maximum.accumulate(run_m[::-1])[::-1])
        dipped = (run_m < _PASSING_M) & (rims_m - run_m > _PASSING_M)
        dips = np.flatnonzero(np.diff(dipped, prepend=False, append=False)).reshape(-1, 2)
        cuts = [start + first + int(run_m[first:last].argmin()) for first, last in dips.tolist()]
        swings += [slice(*ends) for ends in pairwise([start, *cuts, stop])]
    return swings
