"""How skeleton templates are compared."""

import numpy as np

from edge.gait.skeleton.anatomy import LIMB_BONES, TORSO
from edge.gait.skeleton.encoding import decode_rows
from edge.gait.skeleton.features import DISTANCES, JOINT_PAIRS, POSTURE, ROW_LENGTH
from edge.gait.skeleton.template import FAMILY
from edge.matcher.scale import ScoreScale
from edge.matcher.scheme import Features, Scheme
from edge.matcher.spans import Spanning

_CM_PER_M = 100.0

# Bone lengths and posture repeat best from walk to walk, and count double.
_WEIGHTS = np.full(ROW_LENGTH, 0.5)
_WEIGHTS[DISTANCES][[p in LIMB_BONES or set(p) <= set(TORSO) for p in JOINT_PAIRS]] = 1.0
_WEIGHTS[POSTURE] = 1.0


def _decode(data: bytes) -> Features:
    return {"body": decode_rows(data) * _WEIGHTS * _CM_PER_M}


SKELETON = Scheme(
    modality="skeleton",
    family=FAMILY,
    decode=_decode,
    blocks=(Spanning("body", default_weight=1.0, calibrated_weight=1.0, shrinkage=0.001),),
    # The tail lies above that of strangers on Kinect skeletons seen head-on and from the side.
    default_scale=ScoreScale(slope=4.0, offset=22.0, tail_centre=-5.9, tail_spread=0.35),
    false_accept_rate=0.01,
)
