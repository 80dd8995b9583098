"""Scores a calibration's people under metrics that never saw them.

A metric tells apart the people that it was fitted on far too well, and finds them unlike anybody
new. Thresholds set on such scores would let strangers pass for people who enrol later.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from edge.matcher.metric import Metric, index_ranges
from edge.matcher.scale import Scores
from edge.matcher.scheme import Features, Scheme
from edge.matcher.schemes import metric_type
from edge.matcher.warping import WarpingMetric

_LEAST_HELD_OUT, _MOST_HELD_OUT = 3, 200  # people at a time
_HELD_OUT_SHARE = 0.25
_ENOUGH_PAIRS = 100  # of held-out people
_LEAST_ROUNDS, _MOST_ROUNDS = 4, 12
_MOST_SAMPLES_A_PERSON = 16
_ENROLLED_SAMPLES = 3
_RADIUS_QUANTILE = 0.6


@dataclass(frozen=True)
class Trial:
    genuine: Scores  # each probe against its owner; NaN for an owner with no other sample
    impostors: Scores  # probes by the other people who were held out with the owner
    radii: dict[str, float]  # by block: how far out a new person's sample usually lies

    def error(self) -> float:
        """How often a stranger scores above an owner."""
        genuine = self.genuine[np.isfinite(self.genuine)]
        below = np.searchsorted(np.sort(self.impostors, axis=None), genuine)
        return float(1 - below.mean() / self.impostors.size)


def built_in_trial(scheme: Scheme, people: Sequence[list[Features]]) -> Trial:
    """The built-in metric has seen nobody, so everybody can be scored at once."""
    chosen = sorted(people, key=lambda own: len(own) < 2)[:_MOST_HELD_OUT]
    samples = [own[:_MOST_SAMPLES_A_PERSON] for own in chosen]
    return Trial(*_scores(metric_type(scheme)(scheme), samples, np.random.default_rng(0)), {})


def held_out_trial(scheme: Scheme, people: Sequence[list[Features]]) -> Trial:
    """The same people in the same order always give the same trial."""
    rng = np.random.default_rng(0)
    genuine, impostors, lengths = [], [], defaultdict(list)
    for group in _groups(len(people), rng):
        metric = metric_type(scheme).fit(
            scheme, [own for i, own in enumerate(people) if i not in group]
        )
        unseen = [people[index][:_MOST_SAMPLES_A_PERSON] for index in sorted(group)]
        own, others = _scores(metric, unseen, rng)
        genuine.append(own)
        impostors.append(others)
        for name, projection in (
            (metric.projections or {}).items() if scheme.depends_on_view else ()
        ):
            rows = np.array([sample[name][0] for samples in unseen for sample in samples])
            lengths[name].extend(np.linalg.norm(projection.whiten(rows), axis=1))
    radii = {name: float(np.quantile(found, _RADIUS_QUANTILE)) for name, found in lengths.items()}
    return Trial(np.concatenate(genuine), np.concatenate(impostors), radii)


def _groups(people: int, rng: np.random.Generator) -> Iterator[set[int]]:
    size = min(max(round(_HELD_OUT_SHARE * people), _LEAST_HELD_OUT), _MOST_HELD_OUT)
    rounds = min(max(ceil(2 * _ENOUGH_PAIRS / (size * (size - 1))), _LEAST_ROUNDS), _MOST_ROUNDS)
    waiting: list[int] = []
    for _ in range(rounds):
        if len(waiting) < size:
            waiting = rng.permutation(people).tolist()
        yield set(waiting[:size])
        waiting = waiting[size:]


def _scores(
    metric: Metric | WarpingMetric, people: Sequence[list[Features]], rng: np.random.Generator
) -> tuple[Scores, Scores]:
    """A person is enrolled from a few samples in a row, as from one sitting, and a stranger may
    come in the same conditions. Averaging all of somebody's samples would hide that."""

    def sitting(samples: Sequence[int]) -> Sequence[int]:
        start = int(rng.integers(max(len(samples) - _ENROLLED_SAMPLES, 0) + 1))
        return samples[start : start + _ENROLLED_SAMPLES]

    members = index_ranges(people)
    owners = np.repeat(np.arange(len(people)), [len(samples) for samples in members])
    probes = metric.embed([sample for own in people for sample in own])
    scores = metric.similarity(probes, metric.average(probes, [sitting(own) for own in members]))
    impostors = scores[owners[:, None] != np.arange(len(people))].reshape(len(owners), -1)

    rests = [[i for i in members[owner] if i != probe] for probe, owner in enumerate(owners)]
    paired = [probe for probe, rest in enumerate(rests) if rest]
    genuine = np.full(len(owners), np.nan)
    if paired:
        enrolled = metric.average(probes, [sitting(rests[probe]) for probe in paired])
        genuine[paired] = metric.similarity(probes, enrolled)[paired, np.arange(len(paired))]
    return genuine, impostors
