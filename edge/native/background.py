"""The camera's background model."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.native.binding import lib, pointer
from hal.frames import Image

Box = tuple[int, int, int, int]


class BackgroundModel:
    """Tells what moves in front of a scene from the scene itself."""

    def __init__(self, seed_image: Image) -> None:
        self._mean = seed_image.astype(np.float32)

    def apply(self, image: Image, dt_s: float, hold: Iterable[Box] = ()) -> NDArray[np.uint8]:
        """The cleaned mask: 255 for foreground. Foreground in a `hold` box is never learnt."""
        shape = self._mean.shape
        held, mask = np.zeros(shape[:2], np.uint8), np.empty(shape[:2], np.uint8)
        for x0, y0, x1, y1 in hold:
            held[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)] = 1
        lib.background_apply(
            pointer(image, np.uint8, shape),
            pointer(self._mean, np.float32, shape),
            pointer(held, np.uint8, shape[:2]),
            pointer(mask, np.uint8, shape[:2]),
            mask.size,
            image.size // mask.size,
            -math.expm1(-dt_s / 2),
            -math.expm1(-dt_s / 10),
        )
        closed = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, np.ones((3, 3)))
        return np.asarray(closed, np.uint8)

    def absorb(self, image: Image, box: Box) -> None:
        """Take what `image` shows in the box as background at once."""
        x0, y0, x1, y1 = (max(edge, 0) for edge in box)
        self._mean[y0:y1, x0:x1] = image[y0:y1, x0:x1]

    def image(self) -> Image:
        """The empty scene."""
        return self._mean.round().astype(np.uint8)
