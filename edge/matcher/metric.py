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
    """Centres a block, and shrinks the directions in which one person's samples differ."""

    mean: Rows
    matrix: Rows

    @classmethod
    def fit(cls, block: Block, people: Sequence[Rows]) -> Self:
        means = np.array([rows.mean(axis=0) for rows in people])
        deviations = np.concatenate([rows - mean for rows, mean in zip(people, means, strict=True)])
        variances, axes = np.linalg.eigh(deviations.conj().T @ deviations / len(deviations))
        floor = block.shrinkage * variances.mean() + np.finfo(np.float32).eps ** 2
        matrix = axes / np.sqrt(variances.clip(min=0) + floor)
        return cls(means.mean(axis=0), matrix.astype(means.dtype))

    def __call__(self, rows: Rows) -> Rows:
        return _unit((rows - self.mean) @ self.matrix)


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
        means = {
            name: np.array([rows[list(indices)].mean(axis=0) for indices in members])
            for name, rows in samples.items()
        }
        return {name: _unit(rows) for name, rows in means.items()} if self.projections else means

    def similarity(self, probes: Embedded, gallery: Embedded) -> Scores:
        """Probes by people. Logarithms let blocks add up whatever their units."""
        logs = [
            weight * np.log(_squared_distance(probes[name], gallery[name]) + _LEAST_DISTANCE)
            for name, weight in self._weights().items()
        ]
        return np.asarray(-np.sum(logs, axis=0), dtype=np.float64)


def index_ranges(people: Iterable[Sized]) -> list[range]:
    """Where each person's samples lie once everybody's are put in one list."""
    return [range(*ends) for ends in pairwise(accumulate(map(len, people), initial=0))]


def _unit(rows: Rows) -> Rows:
    unit: Rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
    return unit


def _squared_distance(left: Rows, right: Rows) -> Rows:
    """Euclidean for real rows; for phasors, Procrustes: what no rotation or scaling removes."""
    distance: Rows
    if np.iscomplexobj(left):
        distance = 1 - np.abs(_unit(left) @ _unit(right).conj().T) ** 2
    else:
        lengths = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
        distance = lengths - 2 * left @ right.T
    return np.asarray(distance.clip(min=0))
