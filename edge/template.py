"""The compact description of a person that a unit sends and a site stores."""

from typing import Literal

import msgspec

MAX_TEMPLATE_BYTES = 2048

Modality = Literal["gait", "skeleton", "face", "face_motion"]


class Template(msgspec.Struct, frozen=True, array_like=True):
    """One sample of one modality. Only templates with the same `extractor` are compared."""

    modality: Modality
    extractor: str  # names the code and the model that made `data`
    quality: float  # 0 (barely usable) to 1
    data: bytes

    def __post_init__(self) -> None:
        if not 0.0 <= self.quality <= 1.0:
            raise ValueError(f"template quality {self.quality} is outside 0 to 1")
        if len(msgspec.msgpack.encode(self)) > MAX_TEMPLATE_BYTES:
            raise ValueError(f"template is larger than {MAX_TEMPLATE_BYTES} bytes")


class NoSampleError(Exception):
    """What was observed gives no template. `reason` is a snake_case code, such as `too_short`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
