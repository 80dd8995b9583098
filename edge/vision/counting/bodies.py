"""Finds the people in a plan of the doorway."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.vision.counting.plan import CELL_M, HALF_CELLS
from hal.lidar.frame import Plane

_SHORTEST_M = 1.05  # a head in a wheelchair is at about 1.25 m
_HEAD_TO_CHEST_M = 0.4
_CORE_M = (0.16, 0.26)  # half the depth and width of head and shoulders
_REACH_M = (0.27, 0.38)  # and with arms and a rucksack
_LEAST_AREA_M2 = 0.0025
_FLAT_M, _ABOVE_LID_M = 0.06, 0.1
_LID = np.ones((7, 7), np.uint8)  # no head or shoulder is level over this many cells
_LID_RIM = np.ones((17, 17), np.uint8)


@dataclass(frozen=True, slots=True)
class Body:
    along_m: float  # from the lidar, inwards
    across_m: float
    top_m: float
    area_m2: float  # of head and shoulders


def find_bodies(plan_m: Plane) -> list[Body]:
    """The highest point is somebody's; what is within their reach is set aside; and so on."""
    plan_m = _without_lids(plan_m)
    cells = np.argwhere(plan_m > 0)
    heights_m = plan_m[tuple(cells.T)]
    places_m = (cells + 0.5 - HALF_CELLS) * CELL_M
    bodies = []
    while len(heights_m) and (top_m := float(heights_m.max())) >= _SHORTEST_M:
        peak_m = centre_m = places_m[heights_m.argmax()]
        weights = (heights_m - top_m + _HEAD_TO_CHEST_M).clip(min=0)
        for _ in range(2):
            core = _within(places_m - centre_m, _CORE_M) & (weights > 0)
            centre_m = np.average(places_m[core], axis=0, weights=weights[core])
        if core.sum() * CELL_M**2 >= _LEAST_AREA_M2:
            bodies.append(
                Body(float(centre_m[0]), float(centre_m[1]), top_m, core.sum() * CELL_M**2)
            )
            core |= _within(places_m - centre_m, _REACH_M)
        core |= _within(places_m - peak_m, (CELL_M, CELL_M))
        places_m, heights_m = places_m[~core], heights_m[~core]
    return bodies


def _within(offsets_m: np.ndarray, radii_m: tuple[float, float]) -> np.ndarray:
    return np.asarray(np.sum((offsets_m / radii_m) ** 2, axis=1) <= 1)


def _without_lids(plan_m: Plane) -> Plane:
    """Takes away the level tops of trolleys and parcels."""
    smooth_m = cv2.medianBlur(plan_m, 5)
    lowest_m = cv2.erode(smooth_m, _LID)
    level = (lowest_m > 0) & (cv2.dilate(smooth_m, _LID) - lowest_m < _FLAT_M)
    lids_m = cv2.dilate(np.where(level, smooth_m, 0), _LID_RIM)
    return np.where(plan_m > lids_m + _ABOVE_LID_M, plan_m, np.float32(0))
