"""The limits on a picture's size."""

import math

MAX_SOURCE_PIXELS = 8192 * 4320
"""Larger pictures are refused before they are decoded."""


def fit_within(width: int, height: int, max_pixels: int | None) -> tuple[int, int]:
    """The largest size of the same shape with at most `max_pixels`, never larger than given."""
    if max_pixels is None or width * height <= max_pixels:
        return width, height
    return (
        max(1, math.isqrt(max_pixels * width // height)),
        max(1, math.isqrt(max_pixels * height // width)),
    )
