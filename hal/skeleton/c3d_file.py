"""Markers from a C3D file."""

import io
import struct
import warnings

import c3d
import numpy as np

from hal.skeleton.clip import MAX_FRAMES, Markers

MAGIC = 0x50  # second byte of every C3D file
RESIDUAL = 3  # column of a point's record; negative where no camera saw the point


def parse_c3d(content: bytes) -> Markers:
    """Raises ValueError with the cause."""
    if content[1:2] != bytes([MAGIC]):
        raise ValueError("not a C3D file")
    try:
        # The library warns of harmless things, such as a file without analog channels.
        with warnings.catch_warnings(action="ignore"):
            reader = c3d.Reader(io.BytesIO(content))
            rate_hz, count = float(reader.point_rate), int(reader.frame_count)
            labels = [str(label).strip() for label in reader.point_labels[: reader.point_used]]
            units = reader.get("POINT:UNITS")
            unit = units.string_value.strip("\0 ") if units else ""
            frames = (
                [points for _, points, _ in reader.read_frames()] if count <= MAX_FRAMES else []
            )
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        TypeError,
        UnboundLocalError,  # for an unknown processor type
        ValueError,
        struct.error,
    ) as error:
        raise ValueError("the C3D header is damaged or cut short") from error
    if not labels or count <= 0:
        raise ValueError("the file holds no marker frames")
    if count > MAX_FRAMES:
        raise ValueError(f"the file has more than {MAX_FRAMES:,} frames")
    if len(frames) < count:
        raise ValueError(f"the file is cut short: {len(frames)} of {count} frames")
    if not 0 < rate_hz < np.inf:
        raise ValueError(f"the frame rate is {rate_hz:g}")
    points = np.array(frames, dtype=np.float64)[:, : len(labels)]
    positions = np.where(points[..., RESIDUAL, None] < 0, np.nan, points[..., :3])
    return Markers(labels, unit or "mm", np.arange(count) / rate_hz, positions)
