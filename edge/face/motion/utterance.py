"""Finds where a word starts and ends, from how fast the lips move."""

from collections.abc import Sequence

import numpy as np

from edge.face.motion.mouth import Mouth

PAUSE_S = 0.5
"""Lips that rest for this long have finished their word."""

_SPAN_S = 0.07  # movement is measured from this long before to this long after
_LEAST_MOVE_M = 0.0015  # above the mesh's jitter
_LEAST_PEAK_M = 0.003  # of each burst of movement, or jitter would lengthen the word
_LEAST_SHARE = 0.25  # of the fastest movement
_LEAST_RANGE_M = 0.005
_MARGIN_S = 0.07
_DURATIONS_S = (0.25, 3.0)
_LEAST_FRAMES = 5
_LONGEST_GAP_S = 0.25


def find_utterance(mouths: Sequence[Mouth]) -> Sequence[Mouth]:
    """The frames of the most marked word; none if the lips kept still or were lost from view."""
    if len(mouths) < _LEAST_FRAMES:
        return []
    times_s = np.array([mouth.time_s for mouth in mouths])
    gapes_m = np.array([mouth.gape_m for mouth in mouths])
    changes_m = [
        np.interp(times_s + _SPAN_S, times_s, gape) - np.interp(times_s - _SPAN_S, times_s, gape)
        for gape in gapes_m.T
    ]
    moves_m = np.linalg.norm(changes_m, axis=0)
    moving = np.flatnonzero(moves_m > max(_LEAST_MOVE_M, _LEAST_SHARE * moves_m.max()))
    bursts = np.split(moving, np.flatnonzero(np.diff(moving) > 1) + 1)
    if not (bursts := [b for b in bursts if moves_m[b].max(initial=0) > _LEAST_PEAK_M]):
        return []
    moving = np.concatenate(bursts)
    runs = np.split(moving, np.flatnonzero(np.diff(times_s[moving]) > PAUSE_S) + 1)
    run = max(runs, key=lambda run: moves_m[run].sum())
    first, end = np.searchsorted(times_s, times_s[run[[0, -1]]] + [-_MARGIN_S, _MARGIN_S])
    is_word = (
        end - first >= _LEAST_FRAMES
        and _DURATIONS_S[0] <= times_s[end - 1] - times_s[first] <= _DURATIONS_S[1]
        and np.diff(times_s[first:end]).max() <= _LONGEST_GAP_S
        and np.ptp(gapes_m[first:end], axis=0).max() >= _LEAST_RANGE_M
    )
    return mouths[first:end] if is_word else []
