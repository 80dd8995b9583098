"""What the manifest must say of a face identity network for it to be used."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    input_px: int  # the side of the square picture: channels last in TFLite, first in ONNX
    alignment: Mapping[int, tuple[float, float]]  # mesh point: its column and row in that picture
    mean: tuple[float, float, float]  # the network takes (RGB - mean) / scale
    scale: float
    # One pair of strangers in 100,000 comes this close, with outputs scaled to unit length.
    look_alike_distance: float
