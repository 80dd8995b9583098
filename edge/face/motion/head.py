"""Lifts a face mesh to 3D with measured depth, and finds the frame that moves with the skull."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edge.face.liveness.sampling import ADULT_SIZE_M, Floats, depth_at, size_of
from edge.template import NoSampleError
from hal.face_sensor.frame import FaceFrame
from hal.lens import Lens, PinholeLens

# Mesh points that speech leaves alone: eye corners, upper cheeks, forehead and nose.
_RIGHT = [33, 133, 130, 226, 31, 228, 229, 230, 117, 118, 119, 105, 66, 69, 108]
_LEFT = [263, 362, 359, 446, 261, 448, 449, 450, 346, 347, 348, 334, 296, 299, 337]
_HIGH = [151, 9, 8, 108, 337, 69, 299, 107, 336]
_LOW = [195, 5, 4, 1, 100, 329, 101, 330, 142, 371, 47, 277]
_RIGID = sorted({*_RIGHT, *_LEFT, *_HIGH, *_LOW})
_RIGID_SIZE_M = 0.044  # `size_of` those points on an average adult

_SMOOTHING_M = 0.003
_FACE_DEPTH_M = 0.09
_MOST_DEPARTURE_M = 0.012  # from the mesh's own shape; more is a hole's edge or the mouth's inside


@dataclass(frozen=True, slots=True)
class Head:
    """Head axes are x across, y down and z inward, scaled to an average adult's metres."""

    lens: Lens
    origin_m: Floats
    axes: Floats  # one a row, in the sensor's frame
    scale: float
    points_m: Floats  # the mesh, in head axes

    @classmethod
    def locate(cls, frame: FaceFrame, points_px: NDArray[np.float32]) -> Self:
        px_per_m = size_of(points_px) / ADULT_SIZE_M
        z_m = _depths(frame, points_px.astype(np.float64), px_per_m)
        lens = frame.lens or _lens_for_an_adult(frame, px_per_m * float(z_m.mean()))
        points = lens.unproject(points_px[:, :2], z_m)
        across = _unit(points[_LEFT].mean(axis=0) - points[_RIGHT].mean(axis=0))
        inward = _unit(np.cross(across, points[_LOW].mean(axis=0) - points[_HIGH].mean(axis=0)))
        axes = np.array([across, np.cross(inward, across), inward])
        origin, scale = points[_RIGID].mean(axis=0), size_of(points[_RIGID]) / _RIGID_SIZE_M
        return cls(lens, origin, axes, scale, (points - origin) @ axes.T / scale)

    def pixels_of(self, points_m: Floats) -> Floats:
        return self.lens.project(self.scale * points_m @ self.axes + self.origin_m)


def _depths(frame: FaceFrame, points_px: Floats, px_per_m: float) -> Floats:
    """Measured depth, with the mesh's own shape fitted to it to bridge holes and strays."""
    measured = depth_at(frame.depth_m, points_px[:, :2], _SMOOTHING_M * px_per_m, _FACE_DEPTH_M)
    design = np.column_stack([points_px - points_px.mean(axis=0), np.ones(len(points_px))])
    trusted = measured > 0
    for limit_m in (2 * _MOST_DEPARTURE_M, _MOST_DEPARTURE_M):
        if trusted.mean() < 0.4:
            raise NoSampleError("no_depth")
        fitted = design @ np.linalg.lstsq(design[trusted], measured[trusted])[0]
        trusted = np.abs(measured - fitted) < limit_m
    return np.where(trusted, measured, fitted)


def _lens_for_an_adult(frame: FaceFrame, focal_px: float) -> Lens:
    height, width = frame.depth_m.shape
    return PinholeLens(width, height, width / 2, height / 2, focal_px, focal_px)


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))
