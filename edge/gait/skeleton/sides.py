"""Puts left and right back where a pose tracker exchanged them."""

import numpy as np
from numpy.typing import NDArray

from edge.gait.skeleton.anatomy import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from hal.skeleton.clip import Floats

# Costs are in square metres, like the squared jumps that they are weighed against.
_OVERRULE_COST_PER_S = 0.15  # the tracker's own labels stand unless there is evidence against them
_CROSSED_WEIGHT = 12.0  # per second: of a pair's width, when it points against the shoulders'
_CONTINUITY_S = 0.25  # across a longer gap, where a limb was says little


def unswap(times_s: Floats, joints_m: Floats) -> Floats:
    """Mends single frames and runs, of the whole body, or of the arms or the legs alone."""
    joints_m = joints_m.copy()
    _mend(times_s, joints_m, [SHOULDERS, ELBOWS, WRISTS], np.zeros(3))
    _mend(times_s, joints_m, [SHOULDERS], np.zeros(3))
    rightward = np.nan_to_num(_spans(joints_m, [SHOULDERS]))
    _mend(times_s, joints_m, [ELBOWS, WRISTS], rightward)
    _mend(times_s, joints_m, [HIPS], rightward)
    _mend(times_s, joints_m, [KNEES, ANKLES], _across_stride(joints_m, rightward))
    return joints_m


def _spans(joints_m: Floats, pairs: list[list[int]]) -> Floats:
    """Frames x pairs x 3, left to right. A swap changes only their sign."""
    right, left = np.transpose(pairs)
    return joints_m[:, right] - joints_m[:, left]


def _across_stride(joints_m: Floats, rightward: Floats) -> Floats:
    """`rightward`, trusted only as the legs pass each other.

    Seen from the side, shoulders come out skewed, so a long step would look like crossed legs.
    """
    apart_m = np.linalg.norm(np.nan_to_num(_spans(joints_m, [KNEES, ANKLES])), axis=2).max(axis=1)
    return np.asarray(rightward * np.exp(-((apart_m / 0.3) ** 4))[:, None, None])


def _mend(times_s: Floats, joints_m: Floats, pairs: list[list[int]], rightward: Floats) -> None:
    spans = _spans(joints_m, pairs)
    seen = np.flatnonzero(np.isfinite(spans).sum(axis=(1, 2)))
    if len(seen) < 2:
        return
    spans = np.nan_to_num(spans)
    frame_s = np.median(np.diff(times_s))
    agreement = (spans * rightward).sum(axis=(1, 2))[seen]
    swap_costs = frame_s * (_OVERRULE_COST_PER_S + _CROSSED_WEIGHT * agreement)
    # |a + b|^2 - |a - b|^2 = 4 a.b: what it adds to the jump to swap only one of two frames.
    change_costs = (spans[seen[1:]] * spans[seen[:-1]]).sum(axis=(1, 2))
    change_costs *= np.exp(-((np.diff(times_s[seen]) / _CONTINUITY_S) ** 2))
    swapped = seen[_cheapest_states(swap_costs.tolist(), change_costs.tolist())]
    for pair in pairs:
        joints_m[swapped[:, None], pair] = joints_m[swapped[:, None], pair[::-1]]


def _cheapest_states(swap_costs: list[float], change_costs: list[float]) -> NDArray[np.bool_]:
    """Viterbi over two states, kept and swapped, tracking only the difference of their costs."""
    leads = [swap_costs[0]]
    for swap, change in zip(swap_costs[1:], change_costs, strict=True):
        leads.append(swap + min(leads[-1], change) - min(0.0, leads[-1] + change))
    states = [leads[-1] < 0]
    for lead, change in zip(leads[-2::-1], change_costs[::-1], strict=True):
        states.append(lead < change if states[-1] else lead + change < 0)
    return np.array(states[::-1])
