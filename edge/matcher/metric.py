"""Distances between decoded templates, on built-in weights or as learnt at a site."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Self

import numpy as np

from edge.matcher import spans
from edge.matcher.projection import Projection, row_lengths, unit_rows
from edge.matcher.scale import Scores
from edge.matcher.scheme import Features, Rows, Scheme

Embedded = dict[str, Rows]
"""By block name, one row for each sample or person; for a calibrated Spanning block, a stack."""

# Two samples of one person are never this close, so a copy of a file cannot score without bound.
_LEAST_DISTANCE = 1e-3
_SPREAD = "/spread"  # ends the name of a Spanning block's second projection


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
        for block in scheme.blocks:
            if isinstance(block, spans.Spanning):
                own = map(projections[block.name], rows_by_person(block.name))
                projections[block.name + _SPREAD] = spans.fit_spread(
                    [rows.mean(axis=0) for rows in own]
                )
        return cls(scheme, projections)

    def _spans(self, name: str) -> bool:
        return name + _SPREAD in (self.projections or ())

    @property
    def is_one_distance(self) -> bool:
        """Whether the plain distance between sketches ranks people just as `similarity` does."""
        return len(self._weights) == 1 and not self.projections

    @cached_property
    def _weights(self) -> dict[str, float]:
        weights = {
            block.name: block.calibrated_weight if self.projections else block.default_weight
            for block in self.scheme.blocks
        }
        return {name: weight for name, weight in weights.items() if weight}

    def embed(self, samples: Sequence[Features]) -> Embedded:
        rows = {name: np.array([sample[name][0] for sample in samples]) for name in self._weights}
        if not self.projections:
            return rows
        return {
            name: spans.stack([self.projections[name](sample[name]) for sample in samples])
            if self._spans(name)
            else self.projections[name](block)
            for name, block in rows.items()
        }

    def average(self, samples: Embedded, members: Sequence[Sequence[int]]) -> Embedded:
        """One row for each list of `members`: what stands for a person in a gallery."""

        everybody = list(chain.from_iterable(members))
        counts = np.array([len(indices) for indices in members])

        def means(rows: Rows) -> Rows:
            sums = np.add.reduceat(rows[everybody], counts.cumsum() - counts)
            return np.asarray(sums / counts[:, None], rows.dtype)

        if not self.projections:
            return {name: means(rows) for name, rows in samples.items()}
        return {
            name: spans.stack([spans.span(rows[list(indices)]) for indices in members])
            if self._spans(name)
            else unit_rows(means(unit_rows(rows))) * means(row_lengths(rows))
            for name, rows in samples.items()
        }

    def sketch(self, embedded: Embedded) -> list[tuple[float, Rows]]:
        """Each block's weight, and real rows that lie close together where the block's do.

        A span stands by its centre, and phasors by their sizes, which no rotation changes.
        """
        rows = [block[:, 0] if self._spans(name) else block for name, block in embedded.items()]
        real = [np.abs(block) if block.dtype.kind == "c" else block for block in rows]
        return list(zip(self._weights.values(), real, strict=True))

    def similarity(self, probes: Embedded, gallery: Embedded) -> Scores:
        """Probes by people. Logarithms let blocks add up whatever their units."""
        scores = [
            weight * self._block_similarity(name, probes[name], gallery[name])
            for name, weight in self._weights.items()
        ]
        return np.asarray(sum(scores[1:], scores[0]), dtype=np.float64)

    def _block_similarity(self, name: str, probes: Rows, gallery: Rows) -> Rows:
        if not (self.projections and self._spans(name)):
            return np.asarray(-np.log(self._distance(probes, gallery) + _LEAST_DISTANCE))
        return spans.similarity(probes[:, 0], gallery, self.projections[name + _SPREAD])

    def _distance(self, left: Rows, right: Rows) -> Rows:
        """Squared. For phasors it is Procrustes': what no rotation or scaling takes away."""
        products = left @ right.conj().T
        left_lengths, right_lengths = row_lengths(left), row_lengths(right).T
        if left.dtype.kind == "c":
            distance = 1 - np.abs(products / (left_lengths * right_lengths)) ** 2
        elif self.projections:
            distance = 2 - 2 * products / (left_lengths * right_lengths)
        else:
            distance = left_lengths**2 + right_lengths**2 - 2 * products
        if self.projections:
            # One factor for each probe, so that it changes the decision and never the order.
            nearest_lengths = right_lengths.T[distance.argmin(axis=1)]
            distance *= np.minimum(left_lengths, nearest_lengths) ** 2
        return np.asarray(np.maximum(distance, 0))


def index_ranges(people: Iterable[Sized]) -> list[range]:
    """Where each person's samples lie once everybody's are put in one list."""
    return [range(*ends) for ends in pairwise(accumulate(map(len, people), initial=0))]
