"""A face's size, and the measured depth at points on it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hal.face_sensor.frame import Depth

Floats = NDArray[np.float64]

ADULT_SIZE_M = 0.056
"""`size_of` an average adult's mesh."""


def size_of(points: NDArray[np.floating]) -> float:
    """The points' root mean square distance from their centre, which no turn of the head alters."""
    return float(np.sqrt(points.var(axis=0).sum()))


def depth_at(depth_m: Depth, pixels: Floats, smoothing_px: float, within_m: float) -> Floats:
    """Smoothed depth at `pixels` (... x 2), or 0 in a hole.

    Whatever lies farther than `within_m` from their median is a hole too, so that the wall behind
    is never blended into a cheek.
    """
    size = np.array(depth_m.shape[::-1])
    flat = pixels.reshape(-1, 2)
    margin = 3 * smoothing_px + 1
    x0, y0 = (int(np.clip(flat[:, i].min() - margin, 0, size[i] - 1)) for i in range(2))
    x1, y1 = (int(np.clip(flat[:, i].max() + margin, 0, size[i] - 1)) + 1 for i in range(2))
    patch = depth_m[y0:y1, x0:x1]
    places = (flat - (x0, y0)).astype(np.float32)[None]
    raw = cv2.remap(patch, places, None, cv2.INTER_NEAREST)
    if not (raw > 0).any():
        return np.zeros(pixels.shape[:-1])
    known = (patch > 0) & (np.abs(patch - np.median(raw[raw > 0])) < within_m)
    layers = np.dstack([np.where(known, patch, 0), known]).astype(np.float32)
    smooth = cv2.GaussianBlur(layers, (0, 0), smoothing_px)
    total, weight = cv2.remap(smooth, places, None, cv2.INTER_LINEAR)[0].T
    depths = np.where(weight > 0.5, total / weight.clip(min=0.5), 0)
    return np.asarray(depths.reshape(pixels.shape[:-1]), np.float64)
