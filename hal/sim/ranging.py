"""What a continuous-wave time-of-flight imager measures in a scene.

Each pixel sums a phasor whose length is the returned light and whose angle is the range. Blur
mixes neighbouring phasors, which gives flying pixels; noise on them gives range errors that grow
with distance, dark cloth and daylight. The constants are plausible, not measured on hardware.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from hal.lens import Lens
from hal.sim.geometry import Viewpoint
from hal.sim.scene import Scene
from hal.sim.solids import Singles

FULL_SCALE = 2896  # counts
_WRAP_M = 7.5  # at 20 MHz, longer ranges read as short ones
_SPREAD = np.array([0.06, 0.88, 0.06])  # of light to the neighbouring pixels, along each axis
_READ_VARIANCE, _SHOT_VARIANCE_PER_COUNT, _FULL_DAYLIGHT_COUNTS = 5.0, 0.02, 6000
_DIFFUSE_FLOOR = 0.2  # cloth and paint return some light even at a grazing angle


@dataclass(frozen=True, slots=True)
class Echo:
    """Rows x columns each."""

    distance_m: Singles  # along the ray
    amplitude: Singles  # counts; above FULL_SCALE the pixel is saturated


@dataclass(frozen=True, slots=True)
class RangeImager:
    scene: Scene
    viewpoint: Viewpoint
    lens: Lens  # upright
    daylight: float  # 0 in the dark, 1 in full sun
    seed: int

    def measure(self, time_s: float, counts_at_1_m: float) -> Echo:
        """`counts_at_1_m` is the amplitude from a white wall, on the axis."""
        lengths = self.lens.ray_lengths().ravel()
        towards = self.lens.rays().reshape(-1, 3) @ self.viewpoint.axes.astype(np.float32)
        distance_m, returned = np.empty((2, len(lengths)), np.float32)
        for layer in self.scene.layers(time_s, self.viewpoint, self.lens):
            length = lengths[layer.pixel]
            facing = -np.einsum("ni,ni->n", layer.normal, towards[layer.pixel]) / length
            distance_m[layer.pixel] = layer.z_m * length
            returned[layer.pixel] = layer.albedo[:, 3] * np.maximum(facing, _DIFFUSE_FLOOR)
        amplitude = counts_at_1_m * returned / (distance_m * lengths) ** 2  # dimmer off the axis

        angle = distance_m * (math.tau / _WRAP_M)
        phasor = np.stack([amplitude * np.cos(angle), amplitude * np.sin(angle)], axis=1)
        light = amplitude + self.daylight * _FULL_DAYLIGHT_COUNTS
        noise = np.sqrt(_READ_VARIANCE + _SHOT_VARIANCE_PER_COUNT * light)[:, None]
        rng = np.random.default_rng([self.seed, round(time_s * 1e6)])
        shape = (self.lens.height_px, self.lens.width_px, 2)
        mixed = np.asarray(cv2.sepFilter2D(phasor.reshape(shape), -1, _SPREAD, _SPREAD), np.float32)
        mixed += (noise * rng.standard_normal(phasor.shape, np.float32)).reshape(shape)
        real, imaginary = mixed[..., 0], mixed[..., 1]
        turns = np.arctan2(imaginary, real) / math.tau
        distance_m = np.asarray(_WRAP_M * (turns - np.floor(turns)), np.float32)
        return Echo(distance_m, np.sqrt(real**2 + imaginary**2))
