"""How face templates are compared."""

from functools import partial

import numpy as np

from edge.face.identity.template import FAMILIES, unpack
from edge.matcher.scale import ScoreScale
from edge.matcher.scheme import Block, Features, Scheme


def _decode(data: bytes, length: int) -> Features:
    return {"face": unpack(data, length)[np.newaxis]}


FACES = tuple(
    Scheme(
        modality="face",
        family=family,
        decode=partial(_decode, length=length),
        # The network learnt its metric from millions of faces, and whitening on a site's few
        # makes it worse. So a calibration can only raise the threshold.
        blocks=(Block("face", default_weight=1.0, calibrated_weight=0.0, shrinkage=0.0),),
        # The tail lies above that of strangers in LFW, the more so for a small gallery.
        default_scale=ScoreScale(slope=9.0, offset=3.9, tail_centre=-0.8, tail_spread=0.19),
        false_accept_rate=0.001,
        crowding=(-0.5, 0.0),
    )
    for length, family in FAMILIES.items()
)
