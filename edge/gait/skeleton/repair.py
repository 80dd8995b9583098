"""Turns a tracker's faulty skeletons into one person's, evenly spaced in time."""

from math import dist

import numpy as np

from edge.gait.skeleton.anatomy import HIPS, LIMB_BONES, NECK, OPPOSITE, SHOULDERS, TORSO
from edge.gait.skeleton.sides import unswap
from edge.gait.skeleton.signals import RATE_HZ, median, running_median
from hal.skeleton import SkeletonClip
from hal.skeleton.clip import Floats

_MOST_RATE_HZ = 60.0  # faster captures are thinned
_JITTER_M = 0.25  # of a torso between two frames, on top of its travel
_FASTEST_M_S = 5.0
_MOST_TRACKS = 8  # that a frame is compared with; bounds the work on a file of noise
_SPIKE_M = 0.25  # from where a joint was just before and after
_SPIKE_REACH_S = 0.07
_LENGTH_TOLERANCE_M = 0.2  # of a bone or the torso, from its median
_LIMB_REACH_M = 0.55  # beyond a limb joint's usual distance from the hips
_LONGEST_GAP_S = 0.3  # a straight line follows a swinging limb for about this long
_LONGEST_TORSO_GAP_S = 1.0


def repair(clip: SkeletonClip) -> SkeletonClip:
    """At RATE_HZ. Short gaps are filled; long ones, such as feet out of view, stay NaN."""
    joints_m = np.where(
        np.isfinite(clip.joints_m.sum(axis=2, keepdims=True)), clip.joints_m, np.nan
    )
    lost = np.isnan(joints_m[:, NECK, 0])
    joints_m[lost, NECK] = joints_m[lost][:, SHOULDERS].mean(axis=1)
    centres_m = _torso_centres(joints_m)
    kept = np.array(_main_person(clip.times_s, centres_m), dtype=np.intp)
    kept = kept[np.unique(np.round(clip.times_s[kept] * _MOST_RATE_HZ), return_index=True)[1]]
    if len(kept) < 2:
        return SkeletonClip(clip.times_s[kept], joints_m[kept])
    times_s, centres_m = clip.times_s[kept], centres_m[kept, None]
    about_torso_m = unswap(times_s, _within_reach(joints_m[kept] - centres_m))
    about_torso_m = _without_outliers(times_s, about_torso_m)
    even_s = times_s[0] + np.arange(int((times_s[-1] - times_s[0]) * RATE_HZ + 1.01)) / RATE_HZ
    even_m = _resample(times_s, about_torso_m, even_s, _LONGEST_GAP_S)
    even_m[:, TORSO] = _resample(times_s, about_torso_m[:, TORSO], even_s, _LONGEST_TORSO_GAP_S)
    return SkeletonClip(even_s, even_m + _resample(times_s, centres_m, even_s, _LONGEST_GAP_S))


def _torso_centres(joints_m: Floats) -> Floats:
    """The point between the hips, by a vote of the torso's joints that a stray one cannot sway."""
    torso_m = joints_m[:, TORSO]
    offsets_m = np.nan_to_num(median(torso_m - joints_m[:, HIPS].mean(axis=1, keepdims=True)))
    offsets_m[:, :2] = 0  # sideways offsets turn with the walker
    return median(np.moveaxis(torso_m - offsets_m, 1, 0))


def _main_person(times_s: Floats, centres_m: Floats) -> list[int]:
    """The frames of the longest track that a body could have followed."""
    times, centres = times_s.tolist(), centres_m.tolist()
    tracks: list[list[int]] = []
    for frame in np.flatnonzero(np.isfinite(centres_m[:, 0])).tolist():
        reachable = [
            (distance_m, index)
            for index in range(len(tracks))[-_MOST_TRACKS:]
            if (distance_m := dist(centres[frame], centres[last := tracks[index][-1]]))
            < _JITTER_M + _FASTEST_M_S * (times[frame] - times[last])
        ]
        track = tracks.pop(min(reachable)[1]) if reachable else []
        track.append(frame)
        tracks.append(track)
    return max(tracks, key=len, default=[])


def _within_reach(joints_m: Floats) -> Floats:
    """Drops joints that no body could hold there, by a test that a swap of sides does not upset."""
    radii_m = np.linalg.norm(joints_m, axis=2)
    usual_m = median(np.concatenate([radii_m, radii_m[:, OPPOSITE]]))
    tolerances_m = np.full(len(usual_m), _LIMB_REACH_M)
    tolerances_m[TORSO] = _LENGTH_TOLERANCE_M
    return np.where((radii_m - usual_m > tolerances_m)[..., None], np.nan, joints_m)


def _without_outliers(times_s: Floats, joints_m: Floats) -> Floats:
    """Drops joints that jump away and back, or that stretch a bone."""
    reach = int(np.clip(round(_SPIKE_REACH_S / np.median(np.diff(times_s))), 1, 4))
    spikes = np.linalg.norm(joints_m - running_median(joints_m, reach), axis=2) > _SPIKE_M
    joints_m = np.where(spikes[..., None], np.nan, joints_m)
    for inner, outer in LIMB_BONES:
        lengths_m = np.linalg.norm(joints_m[:, outer] - joints_m[:, inner], axis=1)
        joints_m[np.abs(lengths_m - median(lengths_m)) > _LENGTH_TOLERANCE_M, outer] = np.nan
    return joints_m


def _resample(times_s: Floats, points_m: Floats, even_s: Floats, longest_gap_s: float) -> Floats:
    even_m = np.full((len(even_s), *points_m.shape[1:]), np.nan)
    for point in range(points_m.shape[1]):
        seen = np.isfinite(points_m[:, point, 0])
        if seen.sum() < 2:
            continue
        seen_s, seen_m = times_s[seen], points_m[seen, point]
        after = np.searchsorted(seen_s, even_s).clip(1, len(seen_s) - 1)
        since_s, until_s = even_s - seen_s[after - 1], seen_s[after] - even_s
        on_a_frame = np.minimum(np.abs(since_s), np.abs(until_s)) < 0.5 / RATE_HZ
        bridged = (since_s > 0) & (until_s > 0) & (since_s + until_s <= longest_gap_s)
        line_m = np.transpose([np.interp(even_s, seen_s, axis) for axis in seen_m.T])
        even_m[:, point] = np.where((on_a_frame | bridged)[:, None], line_m, np.nan)
    return even_m
