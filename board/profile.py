"""A board's profile: what is wired where, and how the threshold sensor is mounted."""

from importlib.resources import files
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hal.door.wiring import DoorWiring, Section
from hal.errors import StridegateError


class ThresholdSensor(Section, frozen=True):
    """The range sensor that counts people through the door."""

    height_m: Annotated[float, Meta(ge=2, le=4)]
    pitch_deg: Annotated[float, Meta(ge=0, le=90)]  # downwards; 90 looks straight down


class Profile(Section, frozen=True):
    version: Literal[1]
    door: DoorWiring
    threshold: ThresholdSensor | None = None


def shipped_profile(name: str) -> Profile:
    shipped = {
        file.name.removesuffix(".toml"): file
        for file in files("board").joinpath("profiles").iterdir()
    }
    if name not in shipped:
        raise StridegateError(f"no board is named {name!r}; there are {', '.join(sorted(shipped))}")
    return msgspec.toml.decode(shipped[name].read_bytes(), type=Profile)
