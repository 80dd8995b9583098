"""Seeded passages through a doorway, seen by a lidar that looks down from above the lintel.

The wall stands across the middle of the room, so that there is floor on both sides. In is -y.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hal.lens import Floats
from hal.sim.actors import Actor, poses_of, walker
from hal.sim.gait import Stop
from hal.sim.geometry import UP, Viewpoint
from hal.sim.mannequin import Part
from hal.sim.people import BLACK_OUTFIT, Material, Person
from hal.sim.scene import Scene
from hal.skeleton import both_sides

Kind = Literal[
    "alone", "bag", "trolley", "lingers", "hesitates", "turns_back", "goes_out", "meets",
    "close_behind", "side_by_side", "slips_in",
]  # fmt: skip

_WALL_Y_M, _SETBACK_M, _OPENING_M = 3.0, 0.15, 2.1
_RUN_M = 1.3  # from where a walk begins to the sensor, and as far again to its end
_CROSS_S = 1.9  # when the first person is beneath the sensor
_SWING_S = 0.8
_PAINT, _CANVAS = Material((0.8, 0.8, 0.8), 0.6), Material((0.2, 0.2, 0.2), 0.3)
_BLACK_HAIR = Material((0.03, 0.03, 0.03), 0.02)
_SIDEWAYS = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True, slots=True)
class Passage:
    scene: Scene
    viewpoint: Viewpoint  # the way in is towards the bottom of its picture
    daylight: float
    opens_s: float
    shuts_s: float
    went_in: int
    went_out: int


def passage(kind: Kind, seed: int) -> Passage:
    """The seed also picks the people, their pace and clothes, the mounting and the leaf's swing."""
    rng = np.random.default_rng([7, seed])
    abreast = kind in ("side_by_side", "meets")
    width_m = rng.uniform(1.2, 1.4) if abreast else rng.uniform(0.85, 1.1)
    people = _people(kind, width_m, rng)
    opens_s, shuts_s = 0.3, max(actor.end_s for actor in people) + _SWING_S - 0.3
    scene = Scene(
        [*people, _doorway(width_m, opens_s, shuts_s, rng)], room=seed % 4, duration_s=shuts_s + 0.5
    )
    position_m = (rng.uniform(-0.05, 0.05), _WALL_Y_M + _SETBACK_M, rng.uniform(2.2, 2.5))
    askew = Viewpoint(position_m, rng.uniform(-3, 3), 90 + rng.uniform(-3, 3))
    went_in = {"turns_back": 0, "goes_out": 0, "close_behind": 2, "side_by_side": 2, "slips_in": 2}
    went_out = int(kind in ("goes_out", "meets"))
    return Passage(
        scene, askew, rng.uniform(0, 0.1), opens_s, shuts_s, went_in.get(kind, 1), went_out
    )


def _people(kind: Kind, width_m: float, rng: np.random.Generator) -> list[Actor]:
    speed = rng.uniform(0.9, 1.7)  # metres a second

    def lane_m() -> float:
        return float(rng.uniform(-1, 1) * (width_m / 2 - 0.3))

    match kind:
        case "close_behind":
            late_s = rng.uniform(0.4, 1.0) / speed
            return [_walk(rng, lane_m(), speed), _walk(rng, lane_m(), speed, late_s)]
        case "slips_in":  # hurries to catch the door
            late_s, hurry = rng.uniform(1.2, 2.0), rng.uniform(1.8, 2.4)
            return [_walk(rng, lane_m(), speed), _walk(rng, lane_m(), hurry, late_s)]
        case "side_by_side" | "meets":
            x_m, late_s = rng.uniform(0.26, 0.33) * rng.choice((-1, 1)), rng.uniform(0, 0.3) / speed
            return [_walk(rng, x_m, speed), _walk(rng, -x_m, speed, late_s, out=kind == "meets")]
        case "lingers":
            stop = Stop(_RUN_M + rng.uniform(-0.3, 0.3), rng.uniform(1, 3))
            return [_walk(rng, lane_m(), speed, stop=stop)]
        case "turns_back" | "hesitates":
            return [_stepping_back(_walk(rng, lane_m(), speed), rng, again=kind == "hesitates")]
    person = _walk(rng, lane_m(), speed, out=kind == "goes_out")
    return [person, _load(kind, person, rng)] if kind in ("bag", "trolley") else [person]


def _walk(
    rng: np.random.Generator,
    x_m: float,
    speed_m_per_s: float,
    late_s: float = 0.0,
    *,
    out: bool = False,
    stop: Stop | None = None,
) -> Actor:
    person = Person.from_seed(int(rng.integers(1 << 30)))
    if rng.random() < 0.25:
        person = replace(person, outfit=BLACK_OUTFIT)
    if rng.random() < 0.25:
        person = replace(person, hair=_BLACK_HAIR)
    if rng.random() < 0.05:  # a child, or a head as high as in a wheelchair
        person = replace(person, build=replace(person.build, height_m=rng.uniform(1.25, 1.45)))
    run_m, slant_m, y_m = -_RUN_M if out else _RUN_M, rng.uniform(-0.2, 0.2), _WALL_Y_M + _SETBACK_M
    route = (x_m + slant_m, y_m + run_m), (x_m - slant_m, y_m - run_m)
    actor = walker(person, route=route, start_s=0, stop=stop)
    natural = person.gait.stride * person.build.height_m * person.gait.strides_per_s
    start_s = _CROSS_S + late_s - _RUN_M / speed_m_per_s
    return _retimed(actor, start_s + actor.times_s * natural / speed_m_per_s, slice(None))


def _stepping_back(actor: Actor, rng: np.random.Generator, again: bool) -> Actor:
    """Gets up to 0.3 m past the sensor and backs out; `again`, only a step, and then goes in."""
    count = len(actor.times_s)
    farthest = round(count * (0.5 + rng.uniform(0, 0.3) / (2 * _RUN_M)))
    back_to = round(0.35 * count) if again else 0
    order = np.r_[0:farthest, farthest:back_to:-1, back_to : count if again else 0]
    step_s = actor.times_s[1] - actor.times_s[0]
    return _retimed(actor, actor.times_s[0] + step_s * np.arange(len(order)), order)


def _retimed(actor: Actor, times_s: Floats, order: slice | np.ndarray) -> Actor:
    assert actor.skeleton
    skeleton = replace(actor.skeleton, times_s=times_s, joints_m=actor.skeleton.joints_m[order])
    return Actor(times_s, actor.poses[order], actor.parts, skeleton)


def _load(kind: Kind, bearer: Actor, rng: np.random.Generator) -> Actor:
    """A trolley pushed ahead, a parcel in the arms, a rucksack, or a suitcase drawn behind."""
    if kind == "trolley":
        size_m, ahead_m, bottom_m = (0.55, 0.8, rng.uniform(0.7, 1.5)), rng.uniform(0.7, 0.95), 0.0
    else:
        size_m, ahead_m, bottom_m = [
            ((0.45, 0.35, 0.35), 0.32, 0.95),
            ((0.34, 0.24, 0.55), -0.24, 0.95),
            ((0.45, 0.28, 0.8), -0.7, 0.0),
        ][rng.integers(3)]
    assert bearer.skeleton
    foot_m = bearer.skeleton.joints_m[:, both_sides("hip")].mean(axis=1) * (1, 1, 0)
    foot_m += (0, -ahead_m, bottom_m)
    return _boxes(bearer.times_s, [_box(foot_m, _SIDEWAYS, size_m, _CANVAS)])


def _doorway(width_m: float, opens_s: float, shuts_s: float, rng: np.random.Generator) -> Actor:
    """The wall, and a leaf that is hinged on either side and swings either way."""
    times_s = np.arange(0, shuts_s + 1, 0.05)
    opened = (np.minimum(times_s - opens_s, shuts_s - times_s) / _SWING_S).clip(0, 1)
    hinge, swing = rng.choice((-1, 1), 2)
    angle = opened * math.radians(rng.uniform(85, 100))
    along = np.stack([-hinge * np.cos(angle), swing * np.sin(angle), 0 * angle], axis=1)
    still = np.zeros_like(along) + np.array([0, _WALL_Y_M - 0.06, 0])
    leaf_m = still + (hinge * _SIDEWAYS + along) * width_m / 2
    jamb_m = _SIDEWAYS * (width_m / 2 + 1)
    return _boxes(
        times_s,
        [
            _box(leaf_m, along, (width_m, 0.045, _OPENING_M - 0.01), _PAINT),
            _box(still + jamb_m, _SIDEWAYS, (2, 0.12, 3), _PAINT),
            _box(still - jamb_m, _SIDEWAYS, (2, 0.12, 3), _PAINT),
            _box(still + UP * _OPENING_M, _SIDEWAYS, (width_m, 0.12, 0.9), _PAINT),
        ],
    )


def _box(
    bottom_m: Floats, sideways: Floats, size_m: tuple[float, float, float], material: Material
) -> Part:
    width_m, depth_m, height_m = size_m
    ends_m = bottom_m + UP * height_m / 4, bottom_m + UP * 3 * height_m / 4
    radii_m = (width_m / 2, depth_m / 2, height_m / 4)
    return Part(*ends_m, np.broadcast_to(sideways, bottom_m.shape), radii_m, 1.0, material)


def _boxes(times_s: Floats, parts: list[Part]) -> Actor:
    return Actor(times_s, poses_of(parts), parts)
