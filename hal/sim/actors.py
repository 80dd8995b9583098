"""What moves in the room: walkers, recorded skeletons and boxes."""

from dataclasses import dataclass

import numpy as np

from hal.errors import StridegateError
from hal.lens import Floats
from hal.sim.gait import ANKLE_HEIGHT, Points, Stop, walk_straight
from hal.sim.geometry import UP, across, unit
from hal.sim.mannequin import Part, dress, feet_for
from hal.sim.people import Material, Outfit, Person
from hal.sim.room import DEPTH_M
from hal.sim.solids import Solids
from hal.skeleton import JOINTS, SkeletonClip, both_sides

Route = tuple[tuple[float, float], tuple[float, float]]
"""From one (x, y) on the floor to another, in metres."""

APPROACH: Route = ((0.0, DEPTH_M + 0.6), (0.0, -0.5))  # through the far opening, out by the door
LEAVE: Route = APPROACH[::-1]
EMPTY_LEAD_S = 0.5


@dataclass(frozen=True, slots=True)
class Actor:
    """Something that is in the scene from its first time to its last."""

    times_s: Floats
    poses: Floats  # samples x (start, end, sideways) x parts x 3
    parts: list[Part]
    skeleton: SkeletonClip | None = None  # the true joints; a box has none

    @property
    def end_s(self) -> float:
        return float(self.times_s[-1])

    def present(self, time_s: float) -> bool:
        return bool(self.times_s[0] <= time_s <= self.end_s)

    def solids(self, time_s: float, label: int) -> Solids:
        start_m, end_m, sideways = self._at(time_s, self.poses)
        return Solids(
            start_m,
            end_m,
            sideways,
            np.array([part.radii_m for part in self.parts]),
            np.array([part.taper for part in self.parts], np.float64),
            np.full(len(self.parts), self.skeleton is None),
            np.array([(*p.material.colour, p.material.infrared) for p in self.parts], np.float32),
            np.full(len(self.parts), label, np.uint8),
        )

    def joints_m(self, time_s: float) -> Floats:
        """13 x 3 in room coordinates; NaN while absent, and for a box."""
        if self.skeleton is None or not self.present(time_s):
            return np.full((len(JOINTS), 3), np.nan)
        return self._at(time_s, self.skeleton.joints_m)

    def _at(self, time_s: float, samples: Floats) -> Floats:
        after = min(int(self.times_s.searchsorted(time_s, "right")), len(self.times_s) - 1)
        before_s, after_s = self.times_s[after - 1 : after + 1]
        share = (time_s - before_s) / (after_s - before_s)
        return np.asarray(samples[after - 1] * (1 - share) + samples[after] * share)


def walker(
    person: int | Person,
    walk: int = 0,
    *,
    route: Route = APPROACH,
    start_s: float = EMPTY_LEAD_S,
    stop: Stop | None = None,
    outfit: Outfit | None = None,
) -> Actor:
    """One walk of a person. Each `walk` number varies the gait and shifts the line a little."""
    if isinstance(person, int):
        person = Person.from_seed(person)
    rng = np.random.default_rng([2, person.seed, walk])
    start_m, end_m = np.pad(np.array(route) + rng.uniform(-0.06, 0.06, (2, 2)), ((0, 0), (0, 1)))
    length_m = float(np.linalg.norm(end_m - start_m))
    times_s, points = walk_straight(person.build, person.gait.varied(rng), length_m, stop, rng)
    axes = _heading_axes(end_m - start_m)
    points = {name: start_m + track @ axes for name, track in points.items()}
    points["mid_shoulder"] = (points["left_shoulder"] + points["right_shoulder"]) / 2
    return _body(times_s + start_s, points, person, outfit, person.build.height_m)


def played(
    clip: SkeletonClip,
    looks: int = 0,
    *,
    route: Route = ((0.0, DEPTH_M), (0.0, 1.2)),
    start_s: float = EMPTY_LEAD_S,
    outfit: Outfit | None = None,
) -> Actor:
    """A recorded skeleton with the skin, girth and clothes of person number `looks`.

    It is stood on the floor, turned to travel along the route, and placed to finish at the
    route's end. Missing joints are interpolated in time.
    """
    joints_m = _without_gaps(clip)
    pelvis_m = joints_m[:, both_sides("hip")].mean(axis=1)
    right_m, left_m = joints_m[:, both_sides("hip")].mean(axis=0)
    heading = pelvis_m[-1] - pelvis_m[0]
    if np.linalg.norm(heading[:2]) < 0.5:  # on the spot: face along the route
        heading = np.cross(left_m - right_m, UP)
    chain = [joints_m[:, both_sides(name)] for name in ("shoulder", "hip", "knee", "ankle")]
    to_shoulder_m = np.linalg.norm(np.diff(chain, axis=0), axis=-1).sum(axis=0)
    height_m = float(np.median(to_shoulder_m)) / 0.775

    lower_ankle_m = np.median(joints_m[:, both_sides("ankle"), 2].min(axis=1))
    joints_m -= (*pelvis_m[-1, :2], lower_ankle_m - ANKLE_HEIGHT * height_m)
    start_m, end_m = np.pad(route, ((0, 0), (0, 1)))
    joints_m = joints_m @ _heading_axes(heading).T @ _heading_axes(end_m - start_m) + end_m

    points = dict(zip(JOINTS, joints_m.swapaxes(0, 1), strict=True))
    neck_m = (points["left_shoulder"] + points["right_shoulder"]) / 2
    spine = unit(neck_m - (points["left_hip"] + points["right_hip"]) / 2)
    points |= feet_for(points, height_m) | {"head": neck_m + 0.125 * height_m * spine}
    times_s = clip.times_s - clip.times_s[0] + start_s
    return _body(times_s, points, Person.from_seed(looks), outfit, height_m)


def moving_box(
    size_m: tuple[float, float, float] = (0.6, 0.5, 1.6),
    speed_m_per_s: float = 1.2,
    *,
    route: Route = APPROACH,
    start_s: float = EMPTY_LEAD_S,
) -> Actor:
    """A cardboard box (width, depth, height) that glides along, as on a trolley."""
    width_m, depth_m, height_m = size_m
    ends_m = np.pad(route, ((0, 0), (0, 1))) + UP * height_m / 4
    travel_m = ends_m[1] - ends_m[0]
    part = Part(
        ends_m,
        ends_m + UP * height_m / 2,
        _heading_axes(travel_m)[[1, 1]],
        (width_m / 2, depth_m / 2, height_m / 4),
        1.0,
        Material((0.22, 0.38, 0.55), 0.6),
    )
    times_s = start_s + np.array([0, np.linalg.norm(travel_m) / speed_m_per_s])
    return Actor(times_s, poses_of([part]), [part])


def _heading_axes(travel: Floats) -> Floats:
    """Rows: ahead, left and up."""
    ahead = across(travel, UP)
    return np.array([ahead, np.cross(UP, ahead), UP])


def _without_gaps(clip: SkeletonClip) -> Floats:
    joints_m = clip.joints_m.astype(np.float64)
    for name, track in zip(JOINTS, joints_m.swapaxes(0, 1), strict=True):
        seen = np.isfinite(track).all(axis=1)
        if seen.sum() < 2:
            raise StridegateError(f"the skeleton cannot be played: it has no {name} track")
        for coordinate in track.T:
            coordinate[:] = np.interp(clip.times_s, clip.times_s[seen], coordinate[seen])
    return joints_m


def poses_of(parts: list[Part]) -> Floats:
    return np.array([[p.start_m, p.end_m, p.sideways] for p in parts]).transpose(2, 1, 0, 3)


def _body(
    times_s: Floats, points: Points, person: Person, outfit: Outfit | None, height_m: float
) -> Actor:
    parts = dress(points, person, outfit or person.outfit, height_m)
    skeleton = SkeletonClip(times_s, np.stack([points[name] for name in JOINTS], axis=1))
    return Actor(times_s, poses_of(parts), parts, skeleton)
