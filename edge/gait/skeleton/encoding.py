"""Feature rows as a template's bytes.

Row 0 is little-endian int16, in tenths of a millimetre. Each further row is int8: the signed
square root of its difference from row 0, which keeps the small differences fine.
"""

import numpy as np

from edge.gait.skeleton.features import MOST_PARTS, ROW_LENGTH
from hal.skeleton.clip import Floats

_WHOLE = np.dtype("<i2")
_WHOLE_STEP_M = 1e-4
_PART_STEP_M = 0.4 / 127**2


def encode_rows(rows: Floats) -> bytes:
    whole = np.round(rows[0] / _WHOLE_STEP_M).clip(-32767, 32767)
    differences = rows[1:] - whole * _WHOLE_STEP_M
    parts = np.sign(differences) * np.round(np.sqrt(np.abs(differences) / _PART_STEP_M))
    return b"".join([whole.astype(_WHOLE), parts.clip(-127, 127).astype(np.int8, order="C")])


def decode_rows(data: bytes) -> Floats:
    """Raises ValueError on malformed data."""
    count, rest = divmod(len(data) - _WHOLE.itemsize * ROW_LENGTH, ROW_LENGTH)
    if rest or not 0 <= count <= MOST_PARTS:
        raise ValueError(f"{len(data)} bytes are not a skeleton template")
    whole = np.frombuffer(data, _WHOLE, ROW_LENGTH) * _WHOLE_STEP_M
    parts = np.frombuffer(data[_WHOLE.itemsize * ROW_LENGTH :], np.int8).astype(np.float64)
    differences = (parts * np.abs(parts) * _PART_STEP_M).reshape(count, ROW_LENGTH)
    return np.vstack([whole, whole + differences])
