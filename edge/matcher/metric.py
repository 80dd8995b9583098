"""Distances between decoded templates, on built-in weights or as learnt at a site."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from edge.matcher.scale import Scores
from edge.matcher.scheme import Block, Features, Rows, Scheme

Embedded = dict[str, Rows]
"""By block name, one row for each sample or person."""

# Two samples of one person are never this close, so a copy of a file cannot score without bound.
_LEAST_DISTANCE = 1e-3


@dataclass(frozen=True)
class Projection:
    """Centres a block, and shrinks the directions in which one person's samples differ.

    Projected rows are compared by direction. Two samples from a camera or a view that the
    calibration never saw lie far out in the same direction, whoever they show, so a row that lies
    beyond `radius` keeps that excess as its length, and two such rows count as further apart.
    """

    mean: Rows
    axes: Rows  # one a row
    gains: Rows  # along each axis, 0 to 1
    radius: float = np.inf

    @classmethod
    def fit(cls, block: Block, people: Sequence[Rows]) -> Self:
        means = np.array([rows.mean(axis=0) for rows in people])
        deviations = np.concatenate([rows - mean for rows, mean in zip(people, means, strict=True)])
        _, lengths, axes = np.linalg.svd(deviations, full_matrices=False)
        floor = block.shrinkage * (lengths**2).sum() / deviations.shape[1] + 1e-20
        return cls(means.mean(axis=0), axes, np.sqrt(floor / (lengths**2 + floor)))

    def whiten(self, rows: Rows) -> Rows:
        centred = rows - self.mean
        removed = (centred @ self.axes.conj().T) * (1 - self.gains)
        return np.asarray(centred - removed @ self.axes)

    def __call__(self, rows: Rows) -> Rows:
        whitened = self.whiten(rows)
        return _unit(whitened) * np.maximum(_lengths(whitened) / self.radius, 1)


@dataclass(frozen=True)
class Metric:
    """With no projections, features are compared as their extractor scaled them."""

    scheme: Scheme
    projections: Mapping[str, Projection] | None = None

    @classmethod
    def fit(cls, scheme: Scheme, people: Sequence[Sequence[Features]]) -> Self:
        def rows_by_person(name: str) -> list[Rows]:
            return [np.concatenate([sample[name] for sample in samples]) for samples in people]

        projections = {
            block.name: Projection.fit(block, rows_by_person(block.name))
            for block in scheme.blocks
            if block.calibrated_weight
        }
        return cls(scheme, projections)

    def _weights(self) -> dict[str, float]:
        weights = {
            block.name: block.calibrated_weight if self.projections else block.default_weight
            for block in self.scheme.blocks
        }
        return {name: weight for name, weight in weights.items() if weight}

    def embed(self, samples: Sequence[Features]) -> Embedded:
        rows = {name: np.array([sample[name][0] for sample in samples]) for name in self._weights()}
        if self.projections:
            return {name: self.projections[name](block) for name, block in rows.items()}
        return rows

    def average(self, samples: Embedded, members: Sequence[Sequence[int]]) -> Embedded:
        """One row for each list of `members`: what stands for a person in a gallery."""

        def means(rows: Rows) -> Rows:
            return np.array([rows[list(indices)].mean(axis=0) for indices in members])

        if not self.projections:
            return {name: means(rows) for name, rows in samples.items()}
        return {
            name: _unit(means(_unit(rows))) * means(_lengths(rows))
            for name, rows in samples.items()
        }

    def similarity(self, probes: Embedded, gallery: Embedded) -> Scores:
        """Probes by people. Logarithms let blocks add up whatever their units."""
        logs = [
            weight * np.log(self._distance(probes[name], gallery[name]) + _LEAST_DISTANCE)
            for name, weight in self._weights().items()
        ]
        return np.asarray(-np.sum(logs, axis=0), dtype=np.float64)

    def _distance(self, left: Rows, right: Rows) -> Rows:
        """Squared. For phasors it is Procrustes': what no rotation or scaling takes away."""
        products = left @ right.conj().T
        left_lengths, right_lengths = _lengths(left), _lengths(right).T
        if np.iscomplexobj(left):
            distance = 1 - np.abs(products / (left_lengths * right_lengths)) ** 2
        elif self.projections:
            distance = 2 - 2 * products / (left_lengths * right_lengths)
        else:
            distance = left_lengths**2 + right_lengths**2 - 2 * products
        if self.projections:
            # One factor for each probe, so that it changes the decision and never the order.
            nearest_lengths = right_lengths.T[distance.argmin(axis=1)]
            distance *= np.minimum(left_lengths, nearest_lengths) ** 2
        return np.asarray(distance.clip(min=0))


def index_ranges(people: Iterable[Sized]) -> list[range]:
    """Where each person's samples lie once everybody's are put in one list."""
    return [range(*ends) for ends in pairwise(accumulate(map(len, people), initial=0))]


def _lengths(rows: Rows) -> Rows:
    """As a column."""
    return np.asarray(np.sqrt(np.vecdot(rows, rows).real)[:, None].clip(min=1e-12))


def _unit(rows: Rows) -> Rows:
    return rows / _lengths(rows)
