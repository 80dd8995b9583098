"""Turns a range picture into a plan of the doorway: the height of what faces up, in each cell."""

import cv2
import numpy as np

from board import Overhead
from hal.lidar.frame import Plane, RangeFrame

CELL_M = 0.025
HALF_CELLS = (32, 44)  # along the way in, and across it; the lidar is over the middle
_LOWEST_M, _HIGHEST_M = 0.8, 2.02  # above that are the lintel and the top of the leaf
_LEAST_UPWARD = 0.45  # of a surface's normal; walls and leaves have less
_TURNS_TO_BOTTOM = {"bottom": 0, "left": 1, "top": 2, "right": 3}
_SMOOTHING = (3, 3)  # pixels
_PATCH = (3, 3)  # cells
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def plan_of(frame: RangeFrame, mounting: Overhead) -> Plane:
    """Heights in metres, 0 where there is nothing. Rows run inwards."""
    points_m = frame.points_m()
    heights_m = mounting.height_m - points_m[..., 2]
    overhead = cv2.dilate((heights_m > _HIGHEST_M).astype(np.uint8), _NEIGHBOURS)
    keep = (heights_m > _LOWEST_M) & (overhead == 0)
    across_m, along_m = points_m[keep, :2].T
    for _ in range(_TURNS_TO_BOTTOM[mounting.inward]):
        across_m, along_m = along_m, -across_m
    rows, columns = (
        (np.floor(place_m / CELL_M).astype(np.intp) + half).clip(0, 2 * half - 1)
        for place_m, half in zip((along_m, across_m), HALF_CELLS, strict=True)
    )
    shape = 2 * HALF_CELLS[0], 2 * HALF_CELLS[1]
    cells = np.ravel_multi_index((rows, columns), shape)
    plan_m = np.zeros(shape, np.float32)
    np.maximum.at(plan_m.ravel(), cells, heights_m[keep])

    # Summed over a few cells, noise and the sides of a head cancel out, but a wall's face does not.
    sums = [np.bincount(cells, part, plan_m.size) for part in _normals(points_m, keep).T]
    normal = cv2.blur(np.stack(sums, axis=1).reshape(*shape, 3), _PATCH)
    steep = normal[..., 2] <= _LEAST_UPWARD * np.linalg.norm(normal, axis=-1)
    plan_m[steep] = 0
    plan_m[[0, -1]] = plan_m[:, [0, -1]] = 0  # where all that is beyond the plan was put
    return np.asarray(cv2.morphologyEx(plan_m, cv2.MORPH_CLOSE, _NEIGHBOURS), np.float32)


def _normals(points_m: Plane, wanted: np.ndarray) -> np.ndarray:
    """Wanted pixels x 3, of length 1 and with z up; 0 where a pixel has no neighbours."""
    share = cv2.blur(wanted.astype(np.float32), _SMOOTHING)[..., None]
    smooth_m = cv2.blur(np.where(wanted[..., None], points_m, 0), _SMOOTHING) / share.clip(min=1e-3)
    down, right = np.gradient(smooth_m, axis=(0, 1))
    normal = np.cross(right[wanted], down[wanted])
    return np.asarray(normal / np.linalg.norm(normal, axis=1, keepdims=True).clip(min=1e-12))
