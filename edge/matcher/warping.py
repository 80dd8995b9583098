"""Compares sequences by dynamic time warping (Sakoe and Chiba, 1978), on values and derivatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edge.matcher.metric import Embedded
from edge.matcher.projection import Projection, unit_rows
from edge.matcher.scale import Scores
from edge.matcher.scheme import Features, Rows, Scheme

_KEY = "steps"
_LEAST_DISTANCE = 1e-2  # so that a copy of a file cannot score without bound
_STRETCH_COST = 0.1  # for each step that one sequence waits: a person's rhythm is evidence too
_PAIRS_AT_ONCE = 4096  # keeps the table of costs to a few megabytes


@dataclass(frozen=True)
class WarpingMetric:
    """Metric's counterpart for features whose rows are a fixed number of steps in time.

    An embedded sample is steps x terms. Each step has unit length, so its cost is 1 - cosine.
    """

    scheme: Scheme
    projections: Mapping[str, Projection] | None = None
    is_one_distance = False

    @classmethod
    def fit(cls, scheme: Scheme, people: Sequence[Sequence[Features]]) -> Self:
        """Learns how one person's takes differ at the same moment of their word."""
        plain = cls(scheme)
        moments: dict[str, list[Rows]] = {block.name: [] for block in scheme.blocks}
        for samples in people:
            warps = _warps_to_medoid(plain.embed(samples)[_KEY])
            for name, groups in moments.items():
                aligned = warps @ np.array([sample[name] for sample in samples])
                groups.extend(aligned.swapaxes(0, 1))
        return cls(scheme, {b.name: Projection.fit(b, moments[b.name]) for b in scheme.blocks})

    def embed(self, samples: Sequence[Features]) -> Embedded:
        parts = []
        for block in self.scheme.blocks:
            values: Rows = np.array([sample[block.name] for sample in samples], np.float32)
            weight = block.default_weight
            if self.projections:
                values = self.projections[block.name].whiten(values)
                weight = block.calibrated_weight
            parts += [
                weight**0.5 * unit_rows(rows) for rows in (values, np.gradient(values, axis=1))
            ]
        return {_KEY: unit_rows(np.concatenate(parts, axis=-1))}

    def average(self, samples: Embedded, members: Sequence[Sequence[int]]) -> Embedded:
        """One sequence for each list of `members`: their mean, once they keep the same time."""
        steps = samples[_KEY]
        means = np.empty((len(members), *steps.shape[1:]), np.float32)
        for row, indices in enumerate(members):
            takes = steps[list(indices)]
            means[row] = (_warps_to_medoid(takes) @ takes).mean(axis=0)
        return {_KEY: unit_rows(means)}

    def sketch(self, embedded: Embedded) -> list[tuple[float, Rows]]:
        """The steps end to end, with no warping."""
        return [(1.0, embedded[_KEY].reshape(len(embedded[_KEY]), -1))]

    def similarity(self, probes: Embedded, gallery: Embedded) -> Scores:
        """Probes by people."""
        distances = warped_distances(probes[_KEY], gallery[_KEY])
        return np.asarray(-np.log(distances + _LEAST_DISTANCE))


def warped_distances(probes: Rows, gallery: Rows) -> Scores:
    """Probes by gallery: the mean of 1 - cosine along the cheapest path."""
    distances = np.empty((len(probes), len(gallery)))
    height = max(1, _PAIRS_AT_ONCE // max(1, len(gallery)))
    for row in range(0, len(probes), height):
        for column in range(0, len(gallery), _PAIRS_AT_ONCE):
            rows, columns = slice(row, row + height), slice(column, column + _PAIRS_AT_ONCE)
            distances[rows, columns] = _totals(_costs(probes[rows], gallery[columns]))[-1, -1]
    return np.asarray(distances.clip(min=0) / (probes.shape[1] + gallery.shape[1]))


def _costs(left: Rows, right: Rows) -> Rows:
    """Left's steps x right's steps x left x right."""
    cosines = np.tensordot(left, right, axes=(2, 2)).transpose(1, 3, 0, 2)
    return np.asarray(np.subtract(1, cosines, order="C"))


def _totals(costs: Rows) -> Rows:
    """A diagonal move counts twice, so that every path has the same total weight.

    The cells of an anti-diagonal do not depend on each other, and are filled together.
    """
    height, width = costs.shape[:2]
    totals = np.full((height + 1, width + 1, *costs.shape[2:]), np.inf, np.float32)
    totals[0, 0] = 0
    for diagonal in range(height + width - 1):
        i = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        j = diagonal - i
        cost = costs[i, j]
        straight = np.minimum(totals[i, j + 1], totals[i + 1, j]) + _STRETCH_COST
        totals[i + 1, j + 1] = np.minimum(straight, totals[i, j] + cost) + cost
    return totals


def _warps_to_medoid(takes: Rows) -> NDArray[np.float32]:
    """For each take, the steps x steps matrix that puts it on the most typical take's clock."""
    costs = _costs(takes, takes)
    totals = _totals(costs)
    medoid = int(totals[-1, -1].sum(axis=1).argmin())
    steps = takes.shape[1]
    warps = np.zeros((len(takes), steps, steps), np.float32)
    for take, warp in enumerate(warps):
        total, cost = totals[:, :, medoid, take].tolist(), costs[:, :, medoid, take].tolist()
        i = j = steps
        while i and j:
            warp[i - 1, j - 1] = 1
            _, i, j = min(
                (total[i - 1][j - 1] + cost[i - 1][j - 1], i - 1, j - 1),
                (total[i - 1][j] + _STRETCH_COST, i - 1, j),
                (total[i][j - 1] + _STRETCH_COST, i, j - 1),
            )
    return np.asarray(warps / warps.sum(axis=2, keepdims=True))
