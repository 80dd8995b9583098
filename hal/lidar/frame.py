"""The one kind of frame that every lidar gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hal.lens import Lens

Plane = NDArray[np.float32]
"""Rows x columns."""


@dataclass(frozen=True, slots=True)
class RangeFrame:
    """One upright range picture. A gap in `sequence` counts the frames that were dropped."""

    sequence: int
    time_s: float  # capture time, on the same clock as a camera's frames
    range_m: Plane  # Z, along the optical axis and not the ray; NaN where there is no range
    valid: NDArray[np.bool_]  # where there is a range
    intensity: Plane | None  # returned light, linear, 0 to 1; also given where there is no range
    lens: Lens

    def points_m(self) -> NDArray[np.float32]:
        """Rows x columns x 3 in the sensor's axes; NaN where there is no range."""
        return self.lens.rays() * self.range_m[..., None]
