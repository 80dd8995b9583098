"""What a calibration learns about one block of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edge.matcher.scheme import Block, Rows


@dataclass(frozen=True)
class Projection:
    """Centres a block, and shrinks the directions in which one person's samples differ.

    Projected rows are compared by direction. Two samples from a camera or a view that the
    calibration never saw lie far out in the same direction, whoever they show, so a row that lies
    beyond `radius` keeps that excess as its length, and two such rows count as further apart.
    """

    mean: Rows
    axes: Rows  # one a row
    gains: Rows  # along each axis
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
        return np.asarray(unit_rows(whitened) * np.maximum(row_lengths(whitened) / self.radius, 1))


def row_lengths(rows: Rows) -> Rows:
    """Along the last axis, which is kept."""
    return np.asarray(np.maximum(np.sqrt(np.vecdot(rows, rows).real), 1e-12)[..., None])


def unit_rows(rows: Rows) -> Rows:
    return rows / row_lengths(rows)
