"""How skeleton templates from a lidar are compared."""

from dataclasses import replace

from edge.matcher.scale import ScoreScale
from edge.matcher.schemes.skeleton import SKELETON

LIDAR = replace(
    SKELETON,
    family=f"lidar-{SKELETON.family}",
    # A pose network draws every body towards the usual one, so strangers come closer than they do
    # in marker files. The tail lies above that of simulated people before a simulated TOFcam.
    default_scale=ScoreScale(slope=4.0, offset=20.0, tail_centre=-5.85, tail_spread=0.46),
)
