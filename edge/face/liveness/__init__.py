"""Whether a face is live, from measured depth alone."""

from enum import StrEnum


class Liveness(StrEnum):
    """Only LIVE may count towards opening a door."""

    LIVE = "live"
    NO_DEPTH = "no_depth"  # none was measured, or too little of it on the face
    FLAT = "flat"
    WRONG_SIZE = "wrong_size"
    WRONG_SHAPE = "wrong_shape"  # curved, but not as the face in the picture is
    TOO_BRIEF = "too_brief"  # too few frames to tell
