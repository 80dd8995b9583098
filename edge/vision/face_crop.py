"""Cuts the upright square that a face network looks at out of a picture."""

from math import ceil, cos, floor, hypot, sin

import cv2
import numpy as np
from numpy.typing import NDArray

from hal.frames import Image

Transform = NDArray[np.float64]
"""2x3, from a crop's (column, row) to the frame's, on pixel centres."""

_MOST_STEP_PX = 1.5  # between samples; interpolation alone would alias a larger face


def square_at(centre_px: NDArray[np.float32], side_px: float, roll: float, size: int) -> Transform:
    """A crop of `size` pixels a side, turned clockwise by `roll` radians."""
    turn = side_px / size * np.array([[cos(roll), -sin(roll)], [sin(roll), cos(roll)]])
    return np.column_stack([turn, centre_px - turn.sum(axis=1) * (size - 1) / 2])


def step_px(to_frame: Transform) -> float:
    """Frame pixels to one pixel of the crop."""
    return hypot(to_frame[0, 0], to_frame[1, 0])


def crop_rgb(
    image: Image, to_frame: Transform, size: int, border: int = cv2.BORDER_REPLICATE
) -> Image:
    if (step := step_px(to_frame)) > _MOST_STEP_PX:
        image, to_frame = _shrunk(image, to_frame, size, round(step))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    crop = cv2.warpAffine(image, to_frame, (size, size), flags=flags, borderMode=border)
    rgb = cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)
    return np.asarray(rgb, np.uint8)


def _shrunk(image: Image, to_frame: Transform, size: int, factor: int) -> tuple[Image, Transform]:
    """Averages only the part under the crop, by a whole factor, which OpenCV does fastest."""
    corners = to_frame @ [[0, size, 0, size], [0, 0, size, size], [1, 1, 1, 1]]
    x0, y0 = (max(floor(low) - factor, 0) for low in corners.min(axis=1))
    x1, y1 = (max(ceil(high) + factor, 0) for high in corners.max(axis=1))
    part = image[y0:y1, x0:x1]
    rows, columns = part.shape[0] // factor, part.shape[1] // factor
    if not rows or not columns:
        return image, to_frame
    part = part[: rows * factor, : columns * factor]
    small = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA)
    to_small = to_frame.copy()
    to_small[:, 2] -= np.array([x0, y0]) + (factor - 1) / 2
    return np.asarray(small, np.uint8), to_small / factor
