"""A word's bytes: a fixed number of steps in time, with the static face taken out."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FAMILY = "face-motion/1"
STEPS = 18
SHAPE_TERMS, TEXTURE_TERMS = 26, 71

_SAMPLES_A_STEP = 4
_PEAK = 127


def encode(times_s: ArrayLike, shapes: ArrayLike, textures: ArrayLike) -> bytes:
    """STEPS rows of signed bytes, shape then texture, each of the two scaled to its own peak."""
    blocks = [
        _changes(np.asarray(times_s, np.float64), np.asarray(rows, np.float64))
        for rows in (shapes, textures)
    ]
    scaled = [block * (_PEAK / max(np.abs(block).max(), 1e-9)) for block in blocks]
    return bytes(np.rint(np.hstack(scaled)).astype(np.int8).tobytes())


def decode(data: bytes) -> dict[str, NDArray[np.float32]]:
    """Steps x terms for "shape" and "texture". Raises ValueError on malformed data."""
    rows = np.frombuffer(data, np.int8).reshape(STEPS, SHAPE_TERMS + TEXTURE_TERMS)
    if not np.ptp(rows, axis=0).any():
        raise ValueError("the template holds no motion")
    terms = (rows / _PEAK).astype(np.float32)
    return {"shape": terms[:, :SHAPE_TERMS], "texture": terms[:, SHAPE_TERMS:]}


def _changes(times_s: NDArray[np.float64], rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each step's mean, less the whole word's: what remains is motion, and not the face itself."""
    fine_s = np.linspace(times_s[0], times_s[-1], STEPS * _SAMPLES_A_STEP)
    fine = np.column_stack([np.interp(fine_s, times_s, column) for column in rows.T])
    return np.asarray(fine.reshape(STEPS, _SAMPLES_A_STEP, -1).mean(axis=1) - fine.mean(axis=0))
