"""Makes the gait template of one pass, and lays it out in bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.gait.camera.alignment import SILHOUETTE_SHAPE, AlignedPass, align
from edge.gait.camera.cadence import find_cadence
from edge.gait.camera.harmonics import Floats, Phasors
from edge.gait.camera.joints import MOTION_SIZE, POSTURE_SIZE, posture_and_motion
from edge.gait.camera.phasors import silhouette_and_phasors
from edge.template import NoSampleError, Template
from edge.vision.models import MODELS
from edge.vision.pose import ANKLES, HIPS, MODEL, SHOULDERS, Pose

FAMILY = "camera-gait/1"
EXTRACTOR = f"{FAMILY}+{MODEL}@{MODELS[MODEL].sha256[:8]}"
PHASOR_SHAPE = (24, 18)

_UPRIGHT_LEVELS = (0.19, 0.52, 0.91)  # shoulders, hips and ankles, in body heights from the top
_MOST_LEVEL_ERROR = 0.1  # walkers seen from near their own height are within 0.05
_SURE_PRESENCE = 0.96
_LEAST_SWING = 0.045
_LEAST_REGULARITY = 0.15
_FULL_QUALITY_STEPS = 4
_FULL_QUALITY_HEIGHT_PX = 80

_LAYOUT = np.dtype(
    [
        ("silhouette", "u1", SILHOUETTE_SHAPE),
        ("phasors", "i1", (*PHASOR_SHAPE, 2)),
        ("posture", "<i2", POSTURE_SIZE),
        ("motion", "<i2", MOTION_SIZE),
        ("cadence", "<u2"),
        ("step_length", "<u2"),
    ]
)
_UNITS = 10_000  # of the 16-bit fields, for each body height or hertz
_PHASOR_UNITS = 160  # a square wave from 0 to 1 has a phasor of 0.64


@dataclass(frozen=True)
class Gait:
    silhouette: Floats  # 0 to 1
    phasors: Phasors
    posture: Floats
    motion: Floats
    steps_per_s: float
    step_length: float  # body heights


def gait_template(poses: Sequence[Pose], frame_shape: tuple[int, int], loops_hz: float) -> Template:
    """Raises NoSampleError for a pass that is too short, or that is not a gait."""
    walk = align(poses, frame_shape)
    if _is_imagined(walk):
        raise NoSampleError("not_upright")
    cadence = find_cadence(walk, loops_hz)
    if cadence.swing < _LEAST_SWING or cadence.regularity < _LEAST_REGULARITY:
        raise NoSampleError("no_steps")
    silhouette, phasors = silhouette_and_phasors(walk, cadence)
    posture, motion = posture_and_motion(walk, cadence)
    step_length = walk.heights_per_s / cadence.steps_per_s
    gait = Gait(silhouette, phasors, posture, motion, cadence.steps_per_s, step_length)
    steps = walk.times_s[-1] * cadence.steps_per_s
    quality = min(steps / _FULL_QUALITY_STEPS, 1) * min(walk.height_px / _FULL_QUALITY_HEIGHT_PX, 1)
    return Template("gait", EXTRACTOR, float(quality), pack(gait))


def _is_imagined(walk: AlignedPass) -> bool:
    """The network fits a body to a car, or legs to a canoeist, but out of shape.

    A high camera foreshortens real walkers too, so a body that it is sure of gets more leeway.
    """
    levels = walk.points[:, [SHOULDERS, HIPS, ANKLES], 1].mean(axis=(0, 2))
    leeway = _MOST_LEVEL_ERROR * (2 if walk.presence > _SURE_PRESENCE else 1)
    return bool(np.abs(levels - _UPRIGHT_LEVELS).max() > leeway)


def pack(gait: Gait) -> bytes:
    parts = np.stack([gait.phasors.real, gait.phasors.imag], axis=-1)
    fields = {
        "silhouette": 255 * np.sqrt(gait.silhouette.clip(0, 1)),  # finer where limbs seldom reach
        "phasors": _PHASOR_UNITS
        * cv2.resize(parts, PHASOR_SHAPE[::-1], interpolation=cv2.INTER_AREA),
        "posture": _UNITS * gait.posture,
        "motion": _UNITS * gait.motion,
        "cadence": _UNITS * gait.steps_per_s,
        "step_length": _UNITS * gait.step_length,
    }
    record = np.zeros((), _LAYOUT)
    for name, values in fields.items():
        limits = np.iinfo(record[name].dtype)
        record[name] = np.clip(np.round(values), limits.min, limits.max)
    return record.tobytes()


def unpack(data: bytes) -> Gait:
    """Raises ValueError for data of the wrong length."""
    (record,) = np.frombuffer(data, _LAYOUT)
    return Gait(
        silhouette=(record["silhouette"] / 255) ** 2,
        phasors=record["phasors"] @ np.array([1, 1j]) / _PHASOR_UNITS,
        posture=record["posture"] / _UNITS,
        motion=record["motion"] / _UNITS,
        steps_per_s=float(record["cadence"] / _UNITS),
        step_length=float(record["step_length"] / _UNITS),
    )
