"""Indices into the 13 joints. A pair is right, then left."""

import numpy as np

from hal.skeleton import JOINTS, both_sides

NECK = JOINTS.index("mid_shoulder")
PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = PAIRS = [both_sides(part) for part in PARTS]
TORSO = [NECK, *SHOULDERS, *HIPS]

LIMB_BONES = [
    bone
    for inner, outer in ((SHOULDERS, ELBOWS), (ELBOWS, WRISTS), (HIPS, KNEES), (KNEES, ANKLES))
    for bone in zip(inner, outer, strict=True)
]

OPPOSITE = np.arange(len(JOINTS))
"""For each joint, the same one on the other side."""
OPPOSITE[PAIRS] = np.fliplr(PAIRS)
