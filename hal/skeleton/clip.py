"""The 13-joint skeleton, and the raw markers that a motion-capture file holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_FRAMES = 100_000  # in a file

JOINTS = (
    "mid_shoulder",
    "right_shoulder",
    "right_elbow",
    "right_wrist",
    "left_shoulder",
    "left_elbow",
    "left_wrist",
    "right_hip",
    "right_knee",
    "right_ankle",
    "left_hip",
    "left_knee",
    "left_ankle",
)


def both_sides(part: str) -> list[int]:
    """Indices in JOINTS of the right and the left `part`, such as "knee"."""
    return [JOINTS.index(f"right_{part}"), JOINTS.index(f"left_{part}")]


@dataclass(frozen=True, slots=True)
class SkeletonClip:
    """One person's joints over time. Frames need not be evenly spaced."""

    times_s: Floats  # increasing
    joints_m: Floats  # frames x 13 x 3, z up, right-handed, NaN where missing

    def __post_init__(self) -> None:
        if self.joints_m.shape != (len(self.times_s), len(JOINTS), 3):
            raise ValueError(f"{len(self.times_s)} times but joints of shape {self.joints_m.shape}")


@dataclass(frozen=True, slots=True)
class Markers:
    """A file's points, in its own names, unit and axes."""

    labels: list[str]
    unit: str
    times_s: Floats  # from the first frame
    positions: Floats  # frames x labels x 3, NaN where missing
