"""A unit's configuration, read from TOML and checked before any hardware is touched."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.link.keys import parse_public_key
from edge.link.sockets import Address
from edge.unit.text_file import read_text
from hal.errors import InputError
from hal.face_sensor import FaceSensorSettings

MAX_SETTINGS_BYTES = 65_536

_RunsPerSecond = Annotated[float, Meta(ge=1, le=120)] | None  # None: the pipeline's own


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CameraSettings(_Section, frozen=True):
    source: Annotated[str, Meta(min_length=1)] | None = None
    width_px: Annotated[int, Meta(ge=160, le=3840)] = 640
    height_px: Annotated[int, Meta(ge=120, le=3840)] = 480
    rate_hz: Annotated[float, Meta(ge=5, le=120)] = 30.0
    pose_runs_per_s: _RunsPerSecond = None


class LidarSettings(_Section, frozen=True):
    model: Literal["tofcam635", "cyglidar_d2", "maixsense_a010"]
    port: Annotated[str, Meta(min_length=1)]
    quarter_turns: Annotated[int, Meta(ge=0, le=3)] | None = (
        None  # None: as the part is usually set
    )
    pose_runs_per_s: _RunsPerSecond = None


class PublicKey(str):
    """A key that has been checked."""


class MatcherSettings(_Section, frozen=True):
    address: Address = Address()
    key: PublicKey | None = None  # None: the matcher that shares the unit's site folder
    deadline_s: Annotated[float, Meta(ge=0.05, le=10)] = 2.0


class UnitSettings(_Section, frozen=True):
    version: Literal[1] = 1
    camera: CameraSettings = CameraSettings()
    lidar: LidarSettings | None = None
    face: FaceSensorSettings | None = None
    matcher: MatcherSettings = MatcherSettings()


def read_settings(path: Path) -> UnitSettings:
    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        return msgspec.convert(tomllib.loads(text), UnitSettings, dec_hook=_parse)
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"not valid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(path, "not valid TOML: nested too deeply") from error
    except msgspec.ValidationError as error:
        raise InputError(path, _key_and_cause(str(error))) from error


def _parse(kind: type, value: object) -> Address | PublicKey:
    if not isinstance(value, str):
        raise TypeError("expected text in quotes")
    return Address.parse(value) if kind is Address else PublicKey(parse_public_key(value))


def _key_and_cause(message: str) -> str:
    """Rewords msgspec's "CAUSE - at `$.KEY`" for someone who is editing a TOML file."""
    cause, _, place = message.partition(" - at `$.")
    key = place.rstrip("`")
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause, re.DOTALL):
        key, cause = f"{key}.{unknown[1]}".lstrip("."), "unknown key"
    cause = cause.replace(" | null", "").replace("`object`", "a [section]")
    return f"{key}: {cause[0].lower()}{cause[1:]}"
