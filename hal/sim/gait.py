"""Turns a build and a gait into joint motion.

Footprints are laid first and the legs are solved to reach them, so a planted foot cannot skate.
The work is done with x ahead, y to the left and z up.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from hal.lens import Floats
from hal.sim.geometry import UP, across, unit
from hal.sim.people import Build, Gait

RATE_HZ = 100
AHEAD, LEFT = np.eye(3)[:2]
SIDES = {"left": 1, "right": -1}
ANKLE_HEIGHT, HEEL_BACK, TOE_AHEAD = 0.042, 0.03, 0.112  # shares of the height, from the ankle
_SHOULDER_HEIGHT, _HEAD_HEIGHT = 0.81, 0.932
_BRAKING_S = 1.2

Points = dict[str, Floats]
"""Named points of a body over time, each samples x 3."""


@dataclass(frozen=True, slots=True)
class Stop:
    """A halt on the way."""

    after_m: float
    duration_s: float


def walk_straight(
    build: Build, gait: Gait, length_m: float, stop: Stop | None, rng: np.random.Generator
) -> tuple[Floats, Points]:
    """Times from 0, and the joints, heels and toes of a walk along x from the origin."""
    speed_m_per_s = gait.stride * build.height_m * gait.strides_per_s
    pause_s = stop.duration_s + _BRAKING_S if stop else 0.0
    margin_s = 3.0  # footprints are needed on both sides of the walk
    end_s = length_m / speed_m_per_s + pause_s
    times_s = np.arange(-margin_s * RATE_HZ, (end_s + margin_s) * RATE_HZ) / RATE_HZ
    pace = np.ones_like(times_s)
    if stop:
        brake_s = stop.after_m / speed_m_per_s - _BRAKING_S / 2
        pace += _ease((times_s - brake_s - pause_s) / _BRAKING_S)
        pace -= _ease((times_s - brake_s) / _BRAKING_S)
    distance_m = speed_m_per_s * (np.cumsum(pace) / RATE_HZ - margin_s)
    wander = 0.012 * np.sin(times_s * rng.uniform(1, 2) + rng.uniform(0, math.tau))
    cycles = gait.strides_per_s * times_s + rng.random() + wander  # whole at left heel strikes

    points = _Stride(build, gait, cycles, distance_m, pace).points()
    keep = (times_s >= 0) & (times_s <= end_s)
    return times_s[keep], {name: track[keep] for name, track in points.items()}


def _ease(progress: Floats) -> Floats:
    clipped = np.clip(progress, 0, 1)
    return clipped * clipped * (3 - 2 * clipped)


def _direction(swing_rad: Floats, out_rad: float) -> Floats:
    """Straight down, swung ahead and out to the left."""
    sagittal = np.outer(np.sin(swing_rad), AHEAD) - np.outer(np.cos(swing_rad), UP)
    return np.asarray(sagittal * math.cos(out_rad) + LEFT * math.sin(out_rad))


@dataclass(frozen=True, slots=True)
class _Stride:
    build: Build
    gait: Gait
    cycles: Floats
    distance_m: Floats
    pace: Floats  # 0 standing, 1 at full speed

    def points(self) -> Points:
        build, gait, height_m = self.build, self.gait, self.build.height_m
        points = self._foot("left") | self._foot("right")
        pelvis = np.outer(self.distance_m + 0.012 * self._wave(0.18, harmonic=2), AHEAD)
        pelvis += np.outer(gait.sway_m * self._wave(0.3), LEFT)
        to_left_hip = self._twisted(gait.hip_twist_deg) * build.hip_width * height_m / 2
        pelvis[:, 2] = self._pelvis_height_m(pelvis, to_left_hip, points)

        trunk_m = (_SHOULDER_HEIGHT - ANKLE_HEIGHT - build.thigh - build.shank) * height_m
        lean = math.radians(gait.lean_deg)
        neck = pelvis + trunk_m * (UP * math.cos(lean) + AHEAD * math.sin(lean))
        points["head"] = neck + UP * (_HEAD_HEIGHT - _SHOULDER_HEIGHT) * height_m
        points["head"] += AHEAD * gait.head_forward_m
        to_left_shoulder = self._twisted(-gait.shoulder_twist_deg) * build.shoulder_width / 2
        for side, sign in SIDES.items():
            hip = points[f"{side}_hip"] = pelvis + sign * to_left_hip
            points[f"{side}_knee"] = self._knee(hip, points[f"{side}_ankle"], sign)
            points |= self._arm(side, neck + sign * to_left_shoulder * height_m)
        return points

    def _wave(self, peak: float, harmonic: int = 1) -> Floats:
        """A swing that peaks at the given point of the cycle and dies away on standing."""
        return np.asarray(self.pace * np.cos(math.tau * harmonic * (self.cycles - peak)))

    def _twisted(self, amplitude_deg: float) -> Floats:
        angle = math.radians(amplitude_deg) * self._wave(0)
        return np.asarray(np.outer(np.sin(angle), AHEAD) + np.outer(np.cos(angle), LEFT))

    def _foot(self, side: str) -> Points:
        """It lands on the heel, lies flat, rolls over the toes and swings to the next print.

        The timing constants give textbook hip and knee angles for level walking.
        """
        gait, height_m, sign = self.gait, self.build.height_m, SIDES[side]
        offset = 0.0 if side == "left" else 0.5
        stride, phase = np.divmod(self.cycles - offset, 1)
        beneath_hip = stride + offset + 0.325 * gait.stance
        print_m, next_print_m = (
            np.interp(beneath_hip + step, self.cycles, self.distance_m) for step in (0, 1)
        )
        swing = np.clip((phase - gait.stance) / (1 - gait.stance), 0, 1)
        effort = (next_print_m - print_m) / (gait.stride * height_m)

        rolled = np.clip((phase - 0.2) / (gait.stance - 0.2), 0, 1) ** 3.5
        toes_up_deg = gait.heel_strike_deg * (1 - _ease(phase / 0.12) + _ease(2.5 * swing - 1.5))
        toes_up_deg -= gait.push_off_deg * rolled * (1 - _ease(1.7 * swing))
        pitch = np.radians(toes_up_deg * self.pace)[:, None]
        toe_out = sign * math.radians(gait.toe_out_deg)
        flat = AHEAD * math.cos(toe_out) + LEFT * math.sin(toe_out)
        sole = flat * np.cos(pitch) + UP * np.sin(pitch)
        instep = UP * np.cos(pitch) - flat * np.sin(pitch)

        under_ankle = np.outer(print_m + (next_print_m - print_m) * _ease(swing**0.8), AHEAD)
        under_ankle += LEFT * sign * gait.step_width_m / 2
        under_ankle += np.outer(gait.foot_lift_m * effort * np.sin(np.pi * swing**0.55), UP)
        pivot_m = np.where(pitch > 0, -HEEL_BACK, TOE_AHEAD) * height_m
        under_ankle += (flat - sole) * pivot_m
        return {
            f"{side}_ankle": under_ankle + instep * ANKLE_HEIGHT * height_m,
            f"{side}_heel": under_ankle - sole * HEEL_BACK * height_m,
            f"{side}_toe": under_ankle + sole * TOE_AHEAD * height_m,
        }

    def _pelvis_height_m(self, pelvis: Floats, to_left_hip: Floats, feet: Points) -> Floats:
        """A smooth path as high as both legs allow."""
        leg_m = (self.build.thigh + self.build.shank) * self.build.height_m
        reach_m = leg_m * math.cos(math.radians(self.gait.stance_knee_deg) / 2)
        highest_m = np.full(len(pelvis), np.inf)
        for side, sign in SIDES.items():
            to_ankle = feet[f"{side}_ankle"] - pelvis - sign * to_left_hip
            drop_m = np.sqrt(reach_m**2 - np.sum(to_ankle[:, :2] ** 2, axis=1))
            highest_m = np.minimum(highest_m, to_ankle[:, 2] + drop_m)
        # Each value of the blur averages minima whose windows hold it, so it stays within reach.
        lowered = cv2.erode(highest_m[:, None], np.ones((9, 1), np.uint8))
        return np.asarray(cv2.GaussianBlur(lowered, (1, 9), 0, sigmaY=4), np.float64)[:, 0]

    def _knee(self, hip: Floats, ankle: Floats, sign: int) -> Floats:
        thigh_m, shank_m = np.array([self.build.thigh, self.build.shank]) * self.build.height_m
        span_m = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
        along_m = (thigh_m**2 - shank_m**2 + span_m**2) / (2 * span_m)
        leg = unit(ankle - hip)
        bend = across(AHEAD + LEFT * sign * math.radians(self.gait.toe_out_deg) / 2, leg)
        return np.asarray(hip + leg * along_m + bend * np.sqrt(thigh_m**2 - along_m**2))

    def _arm(self, side: str, shoulder: Floats) -> Points:
        """Each arm is furthest ahead just after the other side's heel strikes."""
        build, gait, sign = self.build, self.gait, SIDES[side]
        peak = gait.arm_lag + (0.5 if side == "left" else 0.0)
        swing = np.radians(gait.arm_swing_deg * (1 + sign * gait.arm_asymmetry) * self._wave(peak))
        swing -= math.radians(5)
        bend = np.radians(gait.elbow_deg + gait.elbow_swing_deg * self._wave(peak + 0.04))
        out = sign * math.radians(gait.arm_out_deg)
        elbow = shoulder + _direction(swing, out) * build.upper_arm * build.height_m
        wrist = elbow + _direction(swing + bend, out / 2) * build.forearm * build.height_m
        return {f"{side}_shoulder": shoulder, f"{side}_elbow": elbow, f"{side}_wrist": wrist}
