"""How a camera's gait templates are compared."""

import cv2
import numpy as np

from edge.gait.camera.template import FAMILY, unpack
from edge.matcher.scale import ScoreScale
from edge.matcher.scheme import Block, Features, Scheme

_HEAD_ROWS = 8  # head and shoulders, which a coat or a bag changes least
_HIP_ROW, _LEGS_FROM_ROW = 18, 22
_PHASOR_BLUR_PX = 0.6  # evens out what a few poses leave grainy
_PACE_WEIGHT = 0.1  # body heights of joint motion that count as much as a factor of e in pace


def _decode(data: bytes) -> Features:
    gait = unpack(data)
    # A share of frames is noisiest near one half; the arcsine evens that out.
    silhouette = np.arcsin(np.sqrt(gait.silhouette))
    pace = _PACE_WEIGHT * np.log(np.maximum([gait.steps_per_s, gait.step_length], 0.01))
    real = {
        "silhouette": silhouette,
        "head": silhouette[:_HEAD_ROWS],
        "legs": silhouette[_LEGS_FROM_ROW:],
        "contour": (silhouette - cv2.GaussianBlur(silhouette, (0, 0), 1.5))[:_HIP_ROW],
        "posture": gait.posture,
        "motion": np.concatenate([gait.motion, pace]),
    }
    rows = {name: values.reshape(1, -1).astype(np.float32) for name, values in real.items()}
    parts = gait.phasors.astype(np.complex64)[..., None].view(np.float32)
    phasors = cv2.GaussianBlur(parts, (0, 0), _PHASOR_BLUR_PX).view(np.complex64)
    return {**rows, "phasors": phasors.reshape(1, -1)}


CAMERA_GAIT = Scheme(
    modality="gait",
    family=FAMILY,
    decode=_decode,
    blocks=(
        Block("silhouette", default_weight=0.0, calibrated_weight=1.0, shrinkage=1.0),
        Block("contour", default_weight=1.3, calibrated_weight=0.0, shrinkage=1.0),
        Block("head", default_weight=0.7, calibrated_weight=0.2, shrinkage=1.0),
        Block("legs", default_weight=0.0, calibrated_weight=0.3, shrinkage=1.0),
        Block("phasors", default_weight=1.3, calibrated_weight=2.5, shrinkage=1.0),
        Block("posture", default_weight=0.7, calibrated_weight=0.5, shrinkage=0.01),
        Block("motion", default_weight=0.0, calibrated_weight=0.25, shrinkage=0.1),
    ),
    # Measured on real strangers filmed in the same scene as the gallery, who come closest.
    default_scale=ScoreScale(
        slope=2.0, offset=-9.2, tail_centre=2.5, tail_spread=1.4, typical=2.05, probe_spread=1.05
    ),
    false_accept_rate=0.01,
    depends_on_view=True,
)
