"""The lidar's background model."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.native.binding import Box, c_boxes, checked_sides, checked_step_s, lib, pointer

NEARER: int = lib.RANGE_NEARER
"""In a mask: something with a valid range stands in front of the background."""
NO_RETURN: int = lib.RANGE_NO_RETURN
"""In a mask: a reliable background gives no range, as behind dark cloth."""

_NEIGHBOURS = (5, 5)


class RangeBackgroundModel:
    """Tells what stands in front of a scene from the scene itself. One thread at a time.

    A range that is not valid is never read. One that is not positive and finite counts as missing.
    """

    def __init__(self, seed_range_m: NDArray[np.float32], seed_valid: NDArray[np.bool_]) -> None:
        height, width = self._shape = checked_sides(seed_range_m.shape)
        self._state = np.zeros((lib.RANGE_PLANES, height, width), np.float32)
        self._flags = np.zeros((height + 2, width + 2), np.uint8)
        self._age_s = 0.0
        self.absorb(seed_range_m, seed_valid, (0, 0, width, height))

    def apply(
        self,
        range_m: NDArray[np.float32],
        valid: NDArray[np.bool_],
        dt_s: float,
        hold: Iterable[Box] = (),
    ) -> NDArray[np.uint8]:
        """Learn from a frame and return its mask: NEARER, NO_RETURN or 0 for each pixel.

        Foreground in a `hold` box is never learnt. Elsewhere it is absorbed after ten seconds.
        """
        height, width = shape = self._shape
        mask = np.empty(shape, np.uint8)
        lib.range_apply(
            self._state_pointer(),
            width,
            height,
            pointer(range_m, np.float32, shape),
            pointer(valid, np.bool_, shape),
            pointer(self._inside(hold), np.bool_, shape),
            checked_step_s(dt_s),
            self._age_s,
            pointer(self._flags, np.uint8, (height + 2, width + 2)),
            pointer(mask, np.uint8, shape),
        )
        self._age_s += dt_s
        return mask

    def absorb(self, range_m: NDArray[np.float32], valid: NDArray[np.bool_], box: Box) -> None:
        """Take what a frame shows in the box as background at once."""
        pointer(range_m, np.float32, self._shape)
        pointer(valid, np.bool_, self._shape)
        valid = valid & (range_m > 0) & (range_m < lib.RANGE_FARTHEST_M)
        range_m = np.where(valid, range_m, 0)
        # One frame cannot show how a pixel flickers at the range limit, but its neighbours can.
        mean_m = np.where(valid, range_m, cv2.dilate(range_m, np.ones(_NEIGHBOURS, np.uint8)))
        fresh = np.zeros_like(self._state)
        fresh[lib.RANGE_MEAN] = mean_m
        fresh[lib.RANGE_SPREAD] = 0.005 + 0.002 * mean_m**2  # the light returned falls as 1 / r^2
        fresh[lib.RANGE_RETURNS] = cv2.blur(valid.astype(np.float32), _NEIGHBOURS)
        np.copyto(self._state, fresh, where=self._inside([box]))

    def range_m(self) -> NDArray[np.float32]:
        """The empty scene; NaN where it is out of range."""
        return np.where(self.valid(), self._state[lib.RANGE_MEAN], np.float32("nan"))

    def valid(self) -> NDArray[np.bool_]:
        """Where the empty scene has a range."""
        known = np.empty(self._shape, np.bool_)
        lib.range_known(self._state_pointer(), known.size, pointer(known, np.bool_, self._shape))
        return known

    def _state_pointer(self) -> object:
        return pointer(self._state, np.float32, (lib.RANGE_PLANES, *self._shape))

    def _inside(self, boxes: Iterable[Box]) -> NDArray[np.bool_]:
        inside = np.zeros(self._shape, np.bool_)
        for box in c_boxes(boxes, self._shape):
            inside[box.y0 : box.y1, box.x0 : box.x1] = True
        return inside
