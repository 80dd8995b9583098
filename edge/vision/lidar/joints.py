"""From the network's 2D landmarks to the 13 joints in 3D, with ranges read from the body.

Follows equations 2 to 4 of Sadeghzadehyazdi, Batabyal and Acton's flash lidar gait recognition.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.native.range_background import NEARER
from edge.vision.foreground import Mask
from edge.vision.lidar.mounting import ON_THE_LINTEL, Mounting
from edge.vision.lidar.picture import focal_px
from edge.vision.pose import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS, Pose
from hal.lens import Floats, Lens
from hal.lidar import RangeFrame
from hal.skeleton import JOINTS, both_sides

Pixels = NDArray[np.bool_]

# Each part's landmarks, and how far its joint lies beneath an adult's clothed surface.
_PARTS = {
    "shoulder": (SHOULDERS, 0.055),
    "elbow": (ELBOWS, 0.04),
    "wrist": (WRISTS, 0.03),
    "hip": (HIPS, 0.10),
    "knee": (KNEES, 0.055),
    "ankle": (ANKLES, 0.045),
}
_NECK = JOINTS.index("mid_shoulder")
_SHOULDERS, _, _, _HIPS, _KNEES, _ANKLES = map(both_sides, _PARTS)
_LANDMARKS, _FLESH_M = np.zeros(len(JOINTS), int), np.zeros(len(JOINTS))
for _part, ((_left, _right), _flesh_m) in _PARTS.items():
    _LANDMARKS[both_sides(_part)], _FLESH_M[both_sides(_part)] = (_right, _left), _flesh_m

_BODY_DEPTH_M = 0.8  # a trailing foot is this much further off than the trunk
_ABOVE_FLOOR_M = 0.04
_EDGE_STEP_M = 0.06
_SEARCH_M = 0.12  # about a landmark; the network misses a thin wrist by less
_LEAST_SEARCH_PX = 1.5
_LEG_REACH_M = 0.09  # from a leg's bones to beyond its surface
_LEAST_BODY_PIXELS = 6
_LEAST_LEG_BONE = 0.5  # of the trunk's length; usually 0.8
_ANKLE_HEIGHT_M = 0.15  # in a stride, about


@dataclass(frozen=True, slots=True)
class Body:
    """One person in one frame. Points are in floor coordinates."""

    centre_m: Floats  # the middle of what is seen of the body
    distance_m: float  # from the lidar to that point
    joints_m: Floats  # 13 x 3, NaN where missing
    ranged_share: float  # of the outline's pixels: the rest are holes
    noise_m: float  # of one pixel's range


def measure_body(
    pose: Pose, frame: RangeFrame, mask: Mask, mounting: Mounting | None
) -> Body | None:
    """None where next to nothing inside the pose's outline stands clear of the background."""
    outline = cv2.warpPerspective(pose.mask, pose.mask_to_frame, mask.shape[::-1]) > 127
    own = mask == NEARER
    core = outline & own
    if np.count_nonzero(core) < _LEAST_BODY_PIXELS:
        return None
    points_m = frame.points_m().astype(np.float64)
    centre_m = np.median(points_m[core], axis=0)
    if mounting:  # a foot is too close to the floor for the background model to tell them apart
        height_m = mounting.to_floor(points_m)[..., 2]
        own |= outline & (height_m > _ABOVE_FLOOR_M) & (height_m < 0.3)
    own &= (np.abs(frame.range_m - centre_m[2]) < _BODY_DEPTH_M) & ~_flying(frame.range_m)
    surface = _Surface(frame.lens, own, points_m, centre_m[2])
    joints_m = surface.skeleton(pose.points_px[_LANDMARKS].astype(np.float64))
    _drop_squeezed_legs(joints_m, frame.lens, mounting)
    to_floor = (mounting or ON_THE_LINTEL).to_floor
    return Body(
        to_floor(centre_m),
        float(np.linalg.norm(centre_m)),
        to_floor(joints_m),
        float(frame.valid[outline].mean()),
        _noise_m(frame, core),
    )


class _Surface:
    """The ranged pixels of one body, in the sensor's axes."""

    def __init__(self, lens: Lens, own: Pixels, points_m: Floats, depth_m: float) -> None:
        self._lens = lens
        self._pixels = np.argwhere(own)[:, ::-1]
        self._points_m = points_m[own]
        self._search_px = max(_SEARCH_M * focal_px(lens) / depth_m, _LEAST_SEARCH_PX)

    def skeleton(self, landmarks_px: Floats) -> Floats:
        joints_m = np.array([self._joint(joint, px) for joint, px in enumerate(landmarks_px)])
        # The leading leg hides part of the other, whose joints must not be read from it.
        legs = np.transpose([_HIPS, _KNEES, _ANKLES])
        leading, trailing = legs[np.argsort(-landmarks_px[_ANKLES, 1])]
        for joint in trailing[1:]:
            joints_m[joint] = self._joint(joint, landmarks_px[joint], joints_m[leading])
        joints_m[_NECK] = joints_m[_SHOULDERS].mean(axis=0)
        return joints_m

    def _joint(self, joint: int, landmark_px: Floats, other_leg_m: Floats | None = None) -> Floats:
        """NaN if the landmark is outside the picture, or no range of this body is near it."""
        apart = np.square(self._pixels - landmark_px).sum(axis=1) / self._search_px**2
        near = np.flatnonzero(apart < 1)
        if other_leg_m is not None:
            near = near[~_beside(self._points_m[near], other_leg_m)]
        if not len(near) or not _in_view(landmark_px, self._lens):
            return np.full(3, np.nan)
        weights = np.exp(-8 * apart[near])
        z_m = np.quantile(self._points_m[near, 2], 0.5, weights=weights, method="inverted_cdf")
        # Equations 2 to 4: L = Lp * Z / f, where f = N / (2 tan(view / 2)) and Lp counts from the
        # optical centre. That is a pinhole's `unproject`; other lenses also undo their distortion.
        skin_m = self._lens.unproject(landmark_px, z_m)
        return np.asarray(skin_m * (1 + _FLESH_M[joint] / np.linalg.norm(skin_m)))


def _in_view(pixel: Floats, lens: Lens) -> bool:
    return bool(0 <= pixel[0] <= lens.width_px - 1 and 0 <= pixel[1] <= lens.height_px - 1)


def _drop_squeezed_legs(joints_m: Floats, lens: Lens, mounting: Mounting | None) -> None:
    """The network may fit whole legs into a picture that cuts them off."""
    trunk_m = np.linalg.norm(joints_m[_NECK] - joints_m[_HIPS].mean(axis=0))
    for hip, knee, ankle in zip(_HIPS, _KNEES, _ANKLES, strict=True):
        thigh_m, shank_m = np.linalg.norm(np.diff(joints_m[[hip, knee, ankle]], axis=0), axis=1)
        if np.isnan(joints_m[hip, 0]) and np.isnan(joints_m[knee, 0]):
            joints_m[ankle] = np.nan
        if thigh_m < _LEAST_LEG_BONE * trunk_m:
            joints_m[[knee, ankle]] = np.nan
        if shank_m < _LEAST_LEG_BONE * trunk_m:
            joints_m[ankle] = np.nan
        if mounting:
            lift_m = mounting.to_floor(joints_m[ankle])[2] - _ANKLE_HEIGHT_M
            if not _in_view(lens.project(joints_m[ankle] - lift_m * mounting.axes[2]), lens):
                joints_m[ankle] = np.nan


def _beside(points_m: Floats, leg_m: Floats) -> Pixels:
    """Which points belong to the thigh or the shank between these three joints."""
    bones_m, offsets_m = np.diff(leg_m, axis=0), points_m[:, None] - leg_m[:-1]
    along = (offsets_m * bones_m).sum(axis=2) / (np.square(bones_m).sum(axis=1) + 1e-9)
    apart_m = np.linalg.norm(offsets_m - along.clip(0, 1)[..., None] * bones_m, axis=2)
    return np.asarray((apart_m < _LEG_REACH_M).any(axis=1))


def _flying(range_m: NDArray[np.float32]) -> Pixels:
    """Pixels on an edge that mix two surfaces, and so lie well between their two neighbours."""
    padded_m = np.pad(range_m, 1, mode="edge")
    flying = np.zeros(range_m.shape, np.bool_)
    for one_m, other_m in (
        (padded_m[1:-1, :-2], padded_m[1:-1, 2:]),
        (padded_m[:-2, 1:-1], padded_m[2:, 1:-1]),
    ):
        behind_m, before_m = range_m - np.fmin(one_m, other_m), np.maximum(one_m, other_m) - range_m
        flying |= (behind_m > _EDGE_STEP_M) & (before_m > _EDGE_STEP_M)
    return flying


def _noise_m(frame: RangeFrame, body: Pixels) -> float:
    """From second differences down the body, along which it is nearly straight."""
    bends_m = np.diff(np.where(body, frame.range_m, np.nan), 2, axis=0)
    bends_m = np.abs(bends_m[np.isfinite(bends_m)])
    return float(np.median(bends_m)) / (0.6745 * 6**0.5) if len(bends_m) else _EDGE_STEP_M
