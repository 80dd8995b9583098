"""What the lidar's path costs: recorded walks before a simulated TOFcam, beside their skeletons."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.gait.skeleton.template import skeleton_template
from edge.matcher.search import Matcher
from edge.template import NoSampleError, Template
from edge.unit.lidar_pipeline import LidarPipeline
from edge.unit.sighting import Sighting
from edge.unit.skeleton_files import SOURCE
from hal.errors import InputError, StridegateError
from hal.lens import Floats
from hal.sim import Actor, Scene, SimulatedLidar, played, walker
from hal.skeleton import SkeletonClip, both_sides, read_skeleton_file
from tools.bench.result import Inputs, Result, real_data
from tools.lists import read_list

_DEFAULT_PROBES_EACH = 4
_SIMULATED_PEOPLE, _SIMULATED_WALKS, _SIMULATED_ENROLMENTS = 8, 5, 3
_NEAREST_M, _FURTHEST_M = 2.0, 4.0


@dataclass(frozen=True, slots=True)
class _Walk:
    person: str
    enrolled: bool
    actor: Actor
    skeleton: SkeletonClip


def accuracy(inputs: Inputs) -> Iterator[Result]:
    """Through the serial driver and the network, with no calibration.

    `--input` takes a list of skeleton files with roles, and uses all of it. Every walk has a new
    girth, skin and outfit, so that only the skeleton can tell who it is.
    """
    default = real_data() / "head_on" / "list.csv"
    if inputs.input:
        walks, data = _listed(inputs.input, None), "simulated lidar on given"
    elif default.is_file():
        walks, data = _listed(default, _DEFAULT_PROBES_EACH), "simulated lidar on real"
    else:
        walks, data = _simulated(), "simulated"
    errors_m: list[float] = []
    seen = [_watch(walk.actor, seed, errors_m) for seed, walk in enumerate(walks)]
    if errors_m:
        yield Result("lidar_joint_error", 100 * float(np.median(errors_m)), None, "cm", None, data)
    ideal = [_of_skeleton(walk.skeleton) for walk in walks]
    yield Result.of_score("lidar_rank1", _rank1(walks, seen), _rank1(walks, ideal), "share", data)


def _listed(path: Path, most_probes_each: int | None) -> list[_Walk]:
    def refuse(message: str) -> None:
        raise StridegateError(message)

    rows = read_list(path, refuse)
    if {row.role for row in rows} != {"enroll", "probe"}:
        raise InputError(path, "each row needs the role enroll or probe, and both must occur")
    walks = []
    probes: Counter[str] = Counter()
    for looks, row in enumerate(rows):
        probes[row.person] += row.role == "probe"
        if row.role == "enroll" or not most_probes_each or probes[row.person] <= most_probes_each:
            clip = read_skeleton_file(*row.clip)
            walks.append(_Walk(row.person, row.role == "enroll", played(clip, looks), clip))
    return walks


def _simulated() -> list[_Walk]:
    walks = []
    for number in range(_SIMULATED_PEOPLE * _SIMULATED_WALKS):
        person, walk = divmod(number, _SIMULATED_WALKS)
        clip = walker(person, walk, route=((0.0, 5.0), (0.0, 1.2))).skeleton
        assert clip
        walks.append(_Walk(str(person), walk < _SIMULATED_ENROLMENTS, played(clip, number), clip))
    return walks


def _watch(actor: Actor, seed: int, errors_m: list[float]) -> tuple[Template, ...]:
    """The templates of the longest pass. Adds each measured joint's error to `errors_m`."""
    pipeline = LidarPipeline()
    sightings: list[Sighting] = []
    with SimulatedLidar(Scene([actor]), "tofcam635", serial=True, seed=seed) as lidar:
        beneath_m = np.array([*lidar.viewpoint.position_m[:2], 0.0])
        for frame in lidar:
            sightings += pipeline.feed(frame)
            for pose in pipeline.tracker.latest.values():
                if pose.time_s == frame.time_s:
                    errors_m += _errors_m(pose.joints_m, actor.joints_m(frame.time_s) - beneath_m)
    sampled = [sighting for sighting in sightings + pipeline.finish() if sighting.templates]
    return max(sampled, key=lambda s: s.end_s - s.start_s).templates if sampled else ()


def _errors_m(found_m: Floats, true_m: Floats) -> list[float]:
    """Before any repair. A swap of sides is not forgiven, and a missing joint is infinitely off."""
    if not _NEAREST_M <= true_m[both_sides("hip"), 1].mean() <= _FURTHEST_M:
        return []
    return list(np.nan_to_num(np.linalg.norm(found_m - true_m, axis=1), nan=np.inf))


def _of_skeleton(clip: SkeletonClip) -> tuple[Template, ...]:
    with suppress(NoSampleError):
        return (skeleton_template(clip, SOURCE),)
    return ()


def _rank1(walks: list[_Walk], samples: list[tuple[Template, ...]]) -> float:
    """A probe that gave no sample is a miss."""
    pairs = list(zip(walks, samples, strict=True))
    matcher = Matcher((walk.person, t) for walk, sample in pairs if walk.enrolled for t in sample)
    hits = [
        [best.person for best in matcher.identify(sample, top=1).candidates] == [walk.person]
        for walk, sample in pairs
        if not walk.enrolled
    ]
    return float(np.mean(hits))
