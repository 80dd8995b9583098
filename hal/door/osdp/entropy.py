"""Makes libosdp's handshake challenges unpredictable.

Its wheel takes each byte of a challenge from the C library's `rand()`, and never seeds it. A seed
would leave only 32 bits to guess. Instead glibc's generator is given a table of 63 words, which is
refilled from the kernel before each step of the library. Every `rand()` adds a word not yet used
to its sum, so the first 62 results after a refill are as random as the table. A step draws 8.
"""

import ctypes
import functools
import os

from hal.errors import DeviceError

_STATE_BYTES = 256
_HEADER_BYTES = 4  # the generator's kind and position
_TABLE_BYTES = _STATE_BYTES - _HEADER_BYTES


def refill() -> None:
    ctypes.memmove(_table(), os.urandom(_TABLE_BYTES), _TABLE_BYTES)


@functools.cache
def _table() -> int:
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    state: int = libc.malloc(_STATE_BYTES)  # never freed: the C library keeps the pointer
    libc.initstate(1, ctypes.c_void_p(state), ctypes.c_size_t(_STATE_BYTES))
    ctypes.memset(state + _HEADER_BYTES, 0, _TABLE_BYTES)
    if libc.rand() or libc.rand():
        raise DeviceError("OSDP needs glibc: this C library would give predictable challenges")
    return state + _HEADER_BYTES
