"""The camera's background model: one Gaussian for each pixel, under a light that may change."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edge.native.binding import (
    Box,
    aligned_zeros,
    c_boxes,
    checked_sides,
    checked_step_s,
    ffi,
    lib,
    pointer,
)
from hal.frames import Image

__all__ = ["BackgroundModel", "Box"]


class BackgroundModel:
    """Tells what moves in front of a scene from the scene itself. One thread at a time."""

    def __init__(self, seed_image: Image) -> None:
        """Start from a grey or BGR picture of the scene, as empty as can be had."""
        shape = self._shape = seed_image.shape
        colour = shape[2:] == (3,)
        height, width = checked_sides(shape[:2] if colour else shape)
        margin = lib.BG_MARGIN
        plane = height + 2 * margin, (math.ceil(width / margin) + 2) * margin
        model_planes = lib.BG_COLOUR_MODEL_PLANES if colour else lib.BG_GREY_MODEL_PLANES
        work_planes = lib.BG_COLOUR_WORK_PLANES if colour else lib.BG_GREY_WORK_PLANES
        # The struct only borrows these.
        self._planes = (
            aligned_zeros(np.int16, (model_planes, *plane)),
            aligned_zeros(np.uint8, (work_planes, *plane)),
        )
        buffers = [pointer(planes, planes.dtype, planes.shape) for planes in self._planes]
        self._state = ffi.new("bg_model *", (width, height, plane[1], 3 if colour else 1, *buffers))
        lib.bg_seed(self._state, pointer(seed_image, np.uint8, shape))

    def apply(self, image: Image, dt_s: float, hold: Iterable[Box] = ()) -> NDArray[np.uint8]:
        """Learn from a frame and return its cleaned mask: 255 for foreground, else 0.

        Foreground in a `hold` box is never learnt. Elsewhere it is absorbed after ten seconds, or
        after as few as four if it has been there since the seed.
        """
        held = c_boxes(hold, self._shape)
        mask = np.empty(self._shape[:2], np.uint8)
        lib.bg_apply(
            self._state,
            pointer(image, np.uint8, self._shape),
            checked_step_s(dt_s),
            held,
            len(held),
            pointer(mask, np.uint8, mask.shape),
        )
        return mask

    def absorb(self, image: Image, box: Box) -> None:
        """Take what a frame shows in the box as background at once."""
        boxes = c_boxes([box], self._shape)
        lib.bg_absorb(self._state, pointer(image, np.uint8, self._shape), boxes[0])

    def image(self) -> Image:
        """The empty scene, in the light of the latest frame."""
        picture = np.empty(self._shape, np.uint8)
        lib.bg_picture(self._state, pointer(picture, np.uint8, self._shape))
        return picture
