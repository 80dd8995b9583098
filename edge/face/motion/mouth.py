"""One frame's mouth on fixed bases: Fourier series for the lips, cosines for the picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.face.liveness.sampling import Floats
from edge.face.motion.head import Head
from hal.face_sensor.frame import FaceFrame
from hal.frames import Image

# Each runs from the person's right corner over the upper lip and back along the lower.
_OUTER = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
_INNER = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
_TURNS = np.linspace(0, 2 * np.pi, len(_OUTER), endpoint=False)
_FOURIER = np.array(
    [np.full_like(_TURNS, 0.5**0.5), *(f(n * _TURNS) for n in (1, 2) for f in (np.cos, np.sin))]
) * (2 / len(_TURNS))
_DEPTH_TERMS = 3  # depth is too noisy for the second harmonic
_DEPTH_WEIGHT = 0.3

_PATCH_PX = (48, 32)
_PATCH_M = (0.072, 0.048)
_BELOW_NOSE_M = 0.029  # of the patch's centre
_NOSE_BASE = [2, 97, 326, 98, 327]
_COSINES = (12, 6)  # down and across: lips vary most from top to bottom


@dataclass(frozen=True, slots=True)
class Mouth:
    time_s: float
    gape_m: Floats  # the lips' width, their outer height, and the gap between them
    shape: Floats
    texture: Floats


def describe_mouth(frame: FaceFrame, points_px: NDArray[np.float32]) -> Mouth:
    """Raises NoSampleError when the face has too little depth."""
    head = Head.locate(frame, points_px)
    outer, inner = head.points_m[_OUTER], head.points_m[_INNER]
    shape = [
        terms
        for lips in (outer, inner)
        for terms in (
            (_FOURIER @ lips[:, :2]).ravel(),
            _DEPTH_WEIGHT * _FOURIER[:_DEPTH_TERMS] @ lips[:, 2],
        )
    ]
    gape_m = np.array(
        [outer[10, 0] - outer[0, 0], outer[15, 1] - outer[5, 1], inner[15, 1] - inner[5, 1]]
    )
    return Mouth(frame.time_s, gape_m, np.concatenate(shape), texture_terms(_patch(frame, head)))


def texture_terms(patch: Image) -> Floats:
    """The low cosine terms of a picture of a mouth, whatever its brightness and contrast."""
    grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY) if patch.ndim == 3 else patch
    small = cv2.resize(grey.astype(np.float32), _PATCH_PX, interpolation=cv2.INTER_AREA)
    terms = cv2.dct(small)[: _COSINES[0], : _COSINES[1]].astype(np.float64)
    terms /= float(small.std()) + 1.0
    # Finer terms are weaker in any natural picture, and would otherwise hardly count.
    return np.asarray((terms * np.hypot(*np.indices(_COSINES)) ** 0.5).ravel()[1:])


def _patch(frame: FaceFrame, head: Head) -> Image:
    """The mouth seen from straight ahead. It hangs from the nose, so the jaw moves within it."""
    centre = head.points_m[_NOSE_BASE].mean(axis=0) + np.array([0, _BELOW_NOSE_M, 0])
    centre[2] = head.points_m[_OUTER, 2].mean()
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    corners_m = centre + np.pad((corners - 0.5) * _PATCH_M, [(0, 0), (0, 1)])
    size = 2 * _PATCH_PX[0], 2 * _PATCH_PX[1]
    to_patch = cv2.getPerspectiveTransform(
        head.pixels_of(corners_m).astype(np.float32), (corners * size).astype(np.float32)
    )
    patch = cv2.warpPerspective(frame.image, to_patch, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(patch, np.uint8)
