"""What a 3D face sensor delivers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hal.frames import Image
from hal.lens import Lens

Depth = NDArray[np.float32]
"""Rows x columns: Z in metres, and 0 where nothing was measured."""


@dataclass(frozen=True, slots=True)
class FaceFrame:
    """A colour or infrared picture, and the depth of each of its pixels at the same moment."""

    sequence: int
    time_s: float
    image: Image
    depth_m: Depth
    lens: Lens | None  # None only for a folder of pictures that has no calibration
