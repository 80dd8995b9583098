"""The simulator's space: metres, z up, the door at the origin and the room towards +y."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hal.lens import Floats

UP = np.array([0.0, 0.0, 1.0])


def unit(vectors: Floats) -> Floats:
    """Vectors (... x 3) scaled to length 1. A zero vector stays zero."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


def across(vectors: Floats, axes: Floats) -> Floats:
    """The direction of each vector once its part along a unit axis is taken away."""
    return unit(vectors - axes * np.sum(vectors * axes, axis=-1, keepdims=True))


@dataclass(frozen=True, slots=True)
class Viewpoint:
    """Where a sensor is mounted. At no yaw it looks from the door into the room."""

    position_m: tuple[float, float, float]
    yaw_deg: float = 0.0  # to the left
    pitch_deg: float = 0.0  # downwards

    @property
    def axes(self) -> Floats:
        """Rows: the sensor's right, down and forward, in room coordinates."""
        yaw, pitch = math.radians(self.yaw_deg), math.radians(self.pitch_deg)
        level = np.array([-math.sin(yaw), math.cos(yaw), 0.0])
        return np.array(
            [
                [math.cos(yaw), math.sin(yaw), 0.0],
                -level * math.sin(pitch) - UP * math.cos(pitch),
                level * math.cos(pitch) - UP * math.sin(pitch),
            ]
        )

    def to_sensor(self, points_m: ArrayLike) -> Floats:
        """Room points (... x 3) in the sensor's axes."""
        return np.asarray((np.asarray(points_m) - np.array(self.position_m)) @ self.axes.T)


HEAD_ON = Viewpoint((0.0, 0.05, 2.1), pitch_deg=20)  # on the lintel; people pass beneath it
SIDE = Viewpoint((4.0, 3.2, 1.3), yaw_deg=90, pitch_deg=5)  # 4 m from the way to the door
VIEWS = {"head_on": HEAD_ON, "side": SIDE}
