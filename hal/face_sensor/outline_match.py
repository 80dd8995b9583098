"""Registers depth to colour without a calibration, by laying the outlines of one on the other.

At one distance two nearby cameras differ by little more than a scale and a shift, which is all
that a take of one person needs.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from hal.face_sensor.frame import Depth
from hal.frames import Image

_WORKING_WIDTH_PX = 320
_REACH = 0.15  # the largest shift, as a share of the width
_SCALES = np.geomspace(1 / 1.3, 1.3, 19)
_STEP_M = 0.1  # a jump in depth that makes an outline
_FAR_M = 10.0
_LEAST_AGREEMENT = 0.15  # 1 when every outline lies along a strong edge, about 0 by chance


def match_outlines(pairs: Sequence[tuple[Image, Depth]]) -> NDArray[np.float64]:
    """The 2 x 3 map from depth pixels to picture pixels. With no outline, views are the same."""
    height, width = pairs[0][0].shape[:2]
    shrink = min(1.0, _WORKING_WIDTH_PX / max(width, height))
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    reach = round(_REACH * size[0])
    edges = [np.pad(_edges(image, size), [(reach,), (reach,), (0,)]) for image, _ in pairs]
    best, best_map = _LEAST_AGREEMENT, _centred(pairs[0][1], (width, height), 1.0)
    for scale in _SCALES:
        mapping = _centred(pairs[0][1], size, scale)
        outlines = [_outline(warp_depth(depth, mapping, size)) for _, depth in pairs]
        length = sum(float(np.linalg.norm(outline, axis=2).sum()) for outline in outlines)
        if length < size[0] / 4:
            continue
        agreement = np.sum(
            [cv2.matchTemplate(e, o, cv2.TM_CCORR) for e, o in zip(edges, outlines, strict=True)],
            axis=0,
        )
        _, peak, _, shift = cv2.minMaxLoc(agreement / length)
        if peak > best:
            best, best_map = peak, _centred(pairs[0][1], (width, height), scale)
            best_map[:, 2] += np.subtract(shift, reach) / shrink
    return best_map


def warp_depth(depth_m: Depth, mapping: NDArray[np.float64], size: tuple[int, int]) -> Depth:
    return np.asarray(cv2.warpAffine(depth_m, mapping, size, flags=cv2.INTER_NEAREST), np.float32)


def _centred(depth_m: Depth, size: tuple[int, int], scale: float) -> NDArray[np.float64]:
    scale *= size[1] / depth_m.shape[0]
    shift = (np.array(size) - 1 - scale * (np.array(depth_m.shape[::-1]) - 1)) / 2
    return np.column_stack([scale * np.eye(2), shift])


def _edges(image: Image, size: tuple[int, int]) -> NDArray[np.float32]:
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    channels = cv2.split(cv2.GaussianBlur(small, (0, 0), 1.5))
    return np.asarray(np.mean([_directions(np.asarray(c), 40.0) for c in channels], axis=0))


def _outline(depth_m: Depth) -> NDArray[np.float32]:
    """A hole takes the farthest depth near it: holes are shadows cast on the background."""
    farthest = cv2.dilate(depth_m, np.ones((15, 15), np.uint8))
    filled = np.where(depth_m > 0, depth_m, farthest).clip(max=_FAR_M).astype(np.float32)
    directions = _directions(filled, 4 * _STEP_M)
    beside_nothing = cv2.erode(filled, np.ones((3, 3), np.uint8)) == 0
    directions[beside_nothing | (np.linalg.norm(directions, axis=2) < 0.5)] = 0
    return directions


def _directions(plane: NDArray[np.float32], strong: float) -> NDArray[np.float32]:
    """Gradients at twice their angle, so that sign is lost; their length levels off at 1."""
    x, y = (np.asarray(cv2.Sobel(plane, cv2.CV_32F, *axis)) for axis in ((1, 0), (0, 1)))
    doubled = np.dstack([x * x - y * y, 2 * x * y])
    return np.asarray(doubled / (x * x + y * y + strong**2)[..., None], np.float32)
