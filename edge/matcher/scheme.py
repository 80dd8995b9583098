"""How the templates of one extractor are read and compared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.matcher.scale import ScoreScale
from edge.template import Modality

Rows = NDArray[np.inexact[Any]]
"""One feature vector a row. Complex rows are phasors, whose common rotation means nothing."""

Features = Mapping[str, Rows]
"""A decoded template by block name. Row 0 describes the whole sample; any further rows describe
parts of it, and only teach a calibration how much one person varies."""


@dataclass(frozen=True)
class Block:
    """A group of features that has a distance of its own."""

    name: str
    default_weight: float  # at a site with no calibration
    calibrated_weight: float
    shrinkage: float  # variance added in every direction before whitening, as a share of the mean


@dataclass(frozen=True)
class Scheme:
    modality: Modality
    family: str  # an extractor's name up to the "+" that starts its model's name
    decode: Callable[[bytes], Features]  # raises ValueError on malformed data
    blocks: tuple[Block, ...]
    default_scale: ScoreScale
    false_accept_rate: float  # of one search or one verification
    rows_are_steps: bool = False  # in time, to be compared by warping
    depends_on_view: bool = False  # so a calibration must be wary of views that it never saw
    # Similarity to the nearest other people, from which a person's scores are marked down, and
    # beyond which they are marked down no further.
    crowding: tuple[float, float] | None = None
