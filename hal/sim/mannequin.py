"""Puts flesh and clothes on moving joints, as tapered capsules of elliptical section."""

from dataclasses import dataclass

import numpy as np

from hal.lens import Floats
from hal.sim.gait import ANKLE_HEIGHT, HEEL_BACK, SIDES, TOE_AHEAD, Points
from hal.sim.geometry import UP, across, unit
from hal.sim.people import Material, Outfit, Person

_EYE = Material((0.08, 0.07, 0.07), 0.12)


@dataclass(frozen=True, slots=True)
class Part:
    """One capsule over time."""

    start_m: Floats  # samples x 3
    end_m: Floats
    sideways: Floats  # roughly the direction of its width
    radii_m: tuple[float, float, float]  # at the start: width, depth and the cap's length
    taper: float  # size at the end, relative to the start
    material: Material


def feet_for(joints: Points, height_m: float) -> Points:
    """Heels and toes for a skeleton that ends at the ankles. Feet tilt with a raised shank."""
    ahead = unit(np.cross(joints["left_hip"] - joints["right_hip"], UP))
    feet = {}
    for side in SIDES:
        ankle = joints[f"{side}_ankle"]
        instep = unit(unit(joints[f"{side}_knee"] - ankle) + UP)
        sole, under_ankle = across(ahead, instep), ankle - instep * ANKLE_HEIGHT * height_m
        feet[f"{side}_heel"] = under_ankle - sole * HEEL_BACK * height_m
        feet[f"{side}_toe"] = under_ankle + sole * TOE_AHEAD * height_m
    return feet


def dress(points: Points, person: Person, outfit: Outfit, height_m: float) -> list[Part]:
    """The parts of a body. Sizes below are those of a 1.75 m adult."""
    scale = height_m / 1.75
    parts = _head(points, person, scale) + _trunk(points, outfit, scale, person.build.girth)
    for side in SIDES:
        parts += _limbs(points, side, person, outfit, scale)
    return parts


def _centre(points: Points, joint: str) -> Floats:
    return (points[f"left_{joint}"] + points[f"right_{joint}"]) / 2


def _leftwards(points: Points, joint: str) -> Floats:
    return unit(points[f"left_{joint}"] - points[f"right_{joint}"])


def _head(points: Points, person: Person, scale: float) -> list[Part]:
    neck, head = _centre(points, "shoulder"), points["head"]
    up = unit(unit(head - neck) + 2 * UP)
    left = across(_leftwards(points, "shoulder") + _leftwards(points, "hip"), up)
    axes = np.stack([np.cross(left, up), left, up], axis=1) * scale / 100
    skin, hair = person.skin, person.hair
    lips = Material((0.7 * skin.colour[0], 0.55 * skin.colour[1], 0.75 * skin.colour[2]), 0.3)
    # Start and end (ahead, left, up from the head's centre) and radii in centimetres; taper.
    features = [
        ((0, 0, 2), (2.2, 0, -5), (7.6, 9.2, 8.4), 0.76, skin),
        ((-1.2, 0, 4.4), (-3.4, 0, -0.5), (8.3, 9.4, 7.4), 0.85, hair),
        ((8.6, 0, 0.5), (9.8, 0, -2.6), (0.9, 1, 1), 1.6, skin),
        ((8.2, -1.7, -6.2), (8.2, 1.7, -6.2), (0.9, 0.9, 1), 1, lips),
        ((8.2, 2.5, 1.2), (7.5, 4.2, 1.2), (1.1, 1.1, 1), 1, _EYE),
        ((8.2, -2.5, 1.2), (7.5, -4.2, 1.2), (1.1, 1.1, 1), 1, _EYE),
        ((0, -7, -1), (0, 7, -1), (2.6, 1.5, 1.6), 1, skin),
    ]
    parts = [Part(neck, head, left, (0.055 * scale,) * 3, 0.9, skin)]
    for start, end, (width, depth, cap), taper, material in features:
        sideways = left if start[1] == end[1] else up
        radii_m = (width * scale / 100, depth * scale / 100, cap * scale / 100)
        ends = head + np.array(start) @ axes, head + np.array(end) @ axes
        parts.append(Part(*ends, sideways, radii_m, taper, material))
    return parts


def _trunk(points: Points, outfit: Outfit, scale: float, girth: float) -> list[Part]:
    neck, pelvis = _centre(points, "shoulder"), _centre(points, "hip")
    spine = neck - pelvis
    width, depth = scale * girth**0.5, scale * girth
    chest = (0.168 * width, 0.118 * depth, 0.11 * scale)
    seat = (0.168 * width, 0.115 * depth, 0.1 * scale)
    belly = (0.172 * width, 0.12 * depth, 0.04 * scale)
    shoulders, hips = _leftwards(points, "shoulder"), _leftwards(points, "hip")
    return [
        Part(neck - 0.1 * spine, neck - 0.55 * spine, shoulders, chest, 0.92, outfit.top),
        Part(pelvis + 0.18 * spine, pelvis + 0.6 * spine, hips, belly, 0.9, outfit.top),
        Part(pelvis, pelvis + 0.15 * spine, hips, seat, 0.92, outfit.trousers),
    ]


def _limbs(points: Points, side: str, person: Person, outfit: Outfit, scale: float) -> list[Part]:
    shoulder, elbow, wrist, hip, knee, ankle, heel, toe = (
        points[f"{side}_{name}"]
        for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "toe")
    )
    left, thick = _leftwards(points, "hip"), scale * person.build.girth**0.7
    forearm = outfit.top if outfit.long_sleeves else person.skin
    reach, sole = unit(wrist - elbow) * scale, unit(toe - heel) * scale
    instep = np.cross(sole, left)
    hand = wrist + 0.05 * reach, wrist + 0.12 * reach
    shoe = heel + 0.045 * instep + 0.03 * sole, toe + 0.03 * instep - 0.03 * sole

    def limb(start: Floats, end: Floats, radius_m: float, taper: float, cloth: Material) -> Part:
        return Part(start, end, left, (radius_m * thick,) * 3, taper, cloth)

    collar = _centre(points, "shoulder") + 0.02 * scale * UP
    return [
        Part(collar, shoulder, UP + 0 * left, (0.058 * thick,) * 3, 0.9, outfit.top),
        limb(shoulder, elbow, 0.054, 0.8, outfit.top),
        limb(elbow, wrist, 0.042, 0.7, forearm),
        Part(*hand, left, (0.024 * scale, 0.042 * scale, 0.05 * scale), 0.8, person.skin),
        limb(hip, knee, 0.088, 0.7, outfit.trousers),
        limb(knee, ankle + 0.02 * instep, 0.062, 0.68, outfit.trousers),
        Part(*shoe, left, (0.052 * scale, 0.045 * scale, 0.045 * scale), 0.72, outfit.shoes),
    ]
