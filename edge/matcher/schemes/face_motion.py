"""How pass-word templates are compared. Their rows are steps in time, for WarpingMetric."""

from edge.face.motion.encoding import FAMILY, decode
from edge.matcher.scale import ScoreScale
from edge.matcher.scheme import Block, Scheme

FACE_MOTION = Scheme(
    modality="face_motion",
    family=FAMILY,
    decode=decode,
    blocks=(
        Block("shape", default_weight=0.5, calibrated_weight=0.5, shrinkage=0.3),
        Block("texture", default_weight=1.0, calibrated_weight=1.0, shrinkage=0.3),
    ),
    # Stricter than strangers on mouth videos need, since lip shape varies less between people.
    default_scale=ScoreScale(slope=10.0, offset=-10.5, tail_centre=0.75, tail_spread=0.2),
    false_accept_rate=0.01,
    rows_are_steps=True,
)
