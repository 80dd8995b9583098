"""The only door to the C kernels: no array passes without a check of its type, shape and layout.

cffi releases the GIL for the length of every call.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edge.native._kernels import ffi, lib

__all__ = ["ffi", "lib", "pointer"]

_C_TYPES = {
    "bool": "uint8_t[]",
    "uint8": "uint8_t[]",
    "int16": "int16_t[]",
    "float32": "float[]",
    "float64": "double[]",
}


def pointer(array: NDArray[Any], dtype: DTypeLike, shape: tuple[int, ...]) -> Any:
    """The array's memory for C, which keeps the array alive. Raises ValueError on a mismatch."""
    expected = np.dtype(dtype)
    if array.dtype != expected or array.shape != shape:
        raise ValueError(f"expected {expected} {shape}, got {array.dtype} {array.shape}")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError("expected a C-contiguous, aligned array")
    return ffi.from_buffer(_C_TYPES[expected.name], array)
