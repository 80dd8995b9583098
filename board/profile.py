"""A board's profile: what is wired where, and how the threshold sensor is mounted."""

from importlib.resources import files
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hal.door.wiring import DoorWiring, Section
from hal.errors import StridegateError


class Overhead(Section, frozen=True):
    """The lidar that counts people. It looks straight down, within 0.2 m of the wall."""

    model: str
    height_m: Annotated[float, Meta(ge=2.1, le=2.6)]
    inward: Literal["top", "bottom", "left", "right"]  # the edge of its picture that is indoors


class Profile(Section, frozen=True):
    version: Literal[1]
    door: DoorWiring
    threshold: Overhead | None = None


def shipped_profile(name: str) -> Profile:
    shipped = {
        file.name.removesuffix(".toml"): file
        for file in files("board").joinpath("profiles").iterdir()
    }
    if name not in shipped:
        raise StridegateError(f"no board is named {name!r}; there are {', '.join(sorted(shipped))}")
    return msgspec.toml.decode(shipped[name].read_bytes(), type=Profile)
