"""Seeded people: a build, a way of walking and clothes.

Means and spreads are round figures for adults. They are not fitted to any recogniser, so the
simulator tests logic and says nothing about error rates.
"""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

Colour = tuple[float, float, float]  # blue, green, red, each 0 to 1


def _trait(mean: float, between_people: float, between_walks: float = 0.0) -> Any:
    """A normally distributed trait with its two standard deviations."""
    return field(default=mean, metadata={"people": between_people, "walks": between_walks})


def _draw(centre: "Build | Gait", spread: str, rng: np.random.Generator) -> dict[str, float]:
    return {
        trait.name: getattr(centre, trait.name)
        + trait.metadata[spread] * float(np.clip(rng.normal(), -2.2, 2.2))
        for trait in fields(centre)
    }


@dataclass(frozen=True, slots=True)
class Build:
    """Body dimensions. Those without a unit are shares of the height."""

    height_m: float = _trait(1.71, 0.09)
    thigh: float = _trait(0.243, 0.008)
    shank: float = _trait(0.243, 0.008)
    upper_arm: float = _trait(0.172, 0.007)
    forearm: float = _trait(0.148, 0.006)
    shoulder_width: float = _trait(0.205, 0.012)  # between the joints
    hip_width: float = _trait(0.105, 0.007)  # between the joints
    girth: float = _trait(1.0, 0.1)  # thickness of trunk and limbs, relative to the mean


@dataclass(frozen=True, slots=True)
class Gait:
    """Habits of walking. Swings are amplitudes about the mean."""

    strides_per_s: float = _trait(0.92, 0.06, 0.018)
    stride: float = _trait(0.80, 0.05, 0.015)  # two steps, as a share of the height
    stance: float = _trait(0.61, 0.012, 0.004)  # share of the cycle with the foot down
    step_width_m: float = _trait(0.13, 0.03, 0.01)
    foot_lift_m: float = _trait(0.052, 0.008, 0.003)
    toe_out_deg: float = _trait(7, 4, 1)
    heel_strike_deg: float = _trait(20, 4, 1.2)
    push_off_deg: float = _trait(64, 5, 2)
    stance_knee_deg: float = _trait(8, 2.5, 1)
    sway_m: float = _trait(0.022, 0.006, 0.002)
    hip_twist_deg: float = _trait(5, 1.5, 0.5)
    shoulder_twist_deg: float = _trait(4, 1.5, 0.5)
    lean_deg: float = _trait(3, 2.5, 0.8)
    head_forward_m: float = _trait(0.025, 0.015, 0.006)
    arm_swing_deg: float = _trait(16, 5, 1.8)
    arm_asymmetry: float = _trait(0, 0.15, 0.05)
    arm_lag: float = _trait(0.02, 0.02, 0.007)  # cycles
    arm_out_deg: float = _trait(8, 2, 0.7)
    elbow_deg: float = _trait(24, 6, 2)
    elbow_swing_deg: float = _trait(12, 4, 1.5)

    def varied(self, rng: np.random.Generator) -> "Gait":
        """The same habits on another walk."""
        return Gait(**_draw(self, "walks", rng))


@dataclass(frozen=True, slots=True)
class Material:
    """How a surface looks to a camera and to a lidar."""

    colour: Colour
    infrared: float  # reflectance, 0 to 1


@dataclass(frozen=True, slots=True)
class Outfit:
    top: Material
    trousers: Material
    shoes: Material
    long_sleeves: bool

    @classmethod
    def from_seed(cls, seed: int) -> "Outfit":
        rng = np.random.default_rng([1, seed])

        def cloth(darkest: float, lightest: float) -> Material:
            blue, green, red = rng.uniform(darkest, lightest, 3).tolist()
            return Material((blue, green, red), rng.uniform(0.2, 0.8))

        return cls(cloth(0.08, 0.8), cloth(0.08, 0.35), cloth(0.05, 0.2), rng.random() < 0.6)


_BLACK_CLOTH = Material((0.05, 0.05, 0.05), 0.03)
BLACK_OUTFIT = Outfit(_BLACK_CLOTH, _BLACK_CLOTH, _BLACK_CLOTH, long_sleeves=True)
"""Carbon-dyed cloth: it leaves holes in a lidar's picture."""


@dataclass(frozen=True, slots=True)
class Person:
    seed: int
    build: Build
    gait: Gait
    skin: Material
    hair: Material
    outfit: Outfit

    @classmethod
    def from_seed(cls, seed: int) -> "Person":
        rng = np.random.default_rng([0, seed])
        build, gait = Build(**_draw(Build(), "people", rng)), Gait(**_draw(Gait(), "people", rng))
        tone, fairness = rng.uniform(0.4, 0.95), rng.uniform(0.06, 0.3)
        skin = Material((0.62 * tone**1.3, 0.75 * tone**1.2, tone), 0.4 + 0.2 * tone)
        hair = Material((0.55 * fairness, 0.75 * fairness, fairness), 0.1 + fairness / 2)
        return cls(seed, build, gait, skin, hair, Outfit.from_seed(seed))
