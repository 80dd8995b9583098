"""What is held in front of the sensor, and how it moves."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from hal.sim.kiosk.portrait import ORIGIN, SIZE, Map, Portrait
from hal.sim.kiosk.speech import Speech

_CURL_RADIUS_PX = 130
_BEZEL_PX = 8
_SWAY_DEG = np.array([4.0, 7.0, 3.0])  # nodding, turning and tilting
_SWAY_M = 0.012
_APPROACH_S = 0.6  # the time constant of coming to a stop


class Medium(StrEnum):
    FACE = "face"
    FLAT_PRINT = "flat_print"
    CURVED_PRINT = "curved_print"
    SCREEN = "screen"  # plays a video, so its lips move


@dataclass(frozen=True, slots=True)
class Showing:
    person: int
    medium: Medium = Medium.FACE
    word: str = ""
    take: int = 0  # seeds the movement, and how the word is said this time
    duration_s: float = 2.5
    word_at_s: float = 0.7
    distance_m: float = 0.55
    approach_m: float = 0.15  # how much farther away it starts
    scale: float = 1.0  # of life size


@dataclass(frozen=True, slots=True)
class Surface:
    """Maps laid out as a Portrait's, and where they are in the sensor's frame."""

    colour: Map
    height: Map
    outline: Map
    metres_per_pixel: float
    rotation: NDArray[np.float64]
    position_m: NDArray[np.float64]


class Performance:
    def __init__(self, showing: Showing) -> None:
        self._showing = showing
        self._portrait = Portrait(showing.person)
        speaks = showing.medium in (Medium.FACE, Medium.SCREEN)
        self._speech = Speech(showing.word if speaks else "", showing.person, showing.take)
        rng = np.random.default_rng([showing.person, showing.take, 3])
        self._rates_hz, self._phases = rng.uniform(0.2, 0.5, 6), rng.random(6)

    def surface(self, time_s: float) -> Surface:
        showing, portrait = self._showing, self._portrait
        colour, height = portrait.saying(*self._speech.lips(time_s - showing.word_at_s))
        outline = portrait.outline
        if showing.medium is not Medium.FACE:
            colour, height, outline = _reproduced(colour, outline, showing.medium)
        sway = np.sin(2 * np.pi * (self._rates_hz * time_s + self._phases))
        metres_per_pixel = portrait.metres_per_pixel * showing.scale
        distance_m = showing.distance_m + showing.approach_m * np.exp(-time_s / _APPROACH_S)
        position_m = _SWAY_M * sway[3:] + (0, -0.02, distance_m + 75 * metres_per_pixel)
        rotation = np.asarray(cv2.Rodrigues(np.radians(_SWAY_DEG * sway[:3]))[0], np.float64)
        return Surface(colour, height, outline, metres_per_pixel, rotation, position_m)


def _reproduced(colour: Map, outline: Map, medium: Medium) -> tuple[Map, Map, Map]:
    colour = (18 + 0.88 * np.where(outline[..., None] > 0, colour, 225)).astype(np.float32)
    height = np.full_like(outline, 75)
    if medium is Medium.CURVED_PRINT:
        x = np.arange(SIZE[0]) - ORIGIN[0]
        height += np.sqrt(_CURL_RADIUS_PX**2 - x**2) - _CURL_RADIUS_PX
    if medium is Medium.SCREEN:
        colour *= np.array([1.08, 1.0, 0.95], np.float32)
        cv2.rectangle(colour, (0, 0), SIZE, (20, 20, 20), 2 * _BEZEL_PX)
    return colour, height, np.ones_like(outline)
