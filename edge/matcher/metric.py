"""Distances between decoded templates, on built-in weights or as learnt at a site."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from edge.matcher.scale import Scores
from edge.matcher.scheme import Block, Features, Rows, Scheme

Embedded = dict[str, Rows]
"""By block name, one row for each sample or person; for a calibrated Spanning block, a stack."""

# Two samples of one person are never this close, so a copy of a file cannot score without bound.
_LEAST_DISTANCE = 1e-3

_SPAN_AXES = 12  # kept of the directions in which a person's rows differ
_SPAN_VARIANCE = 0.04  # along an axis of this variance, a probe is forgiven half its offset
_STRANGER_SIMILARITY = 0.12  # typical -log(1 - cosine) of a probe and somebody else's span
_SPREAD_PRIOR = 0.6  # a few people leave most directions untried, and their own over-counted
_LINEAR_SPREADS = 2.0  # beyond, scores are compressed: look-alikes outnumber a normal tail's
SPREAD = "/spread"


class Spanning(Block):
    """A block that changes with the view, differently for each person.

    Once calibrated, a person is the span of all their rows, parts included, and not one point.
    A probe is scored by its cosine to the nearest point of that span, in units of how much such
    cosines differ between people, so that a common build counts for less than a rare one.
    That takes a second projection, so the features repeat the block under its name + SPREAD.
    """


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
        return np.asarray(_unit(whitened) * np.maximum(_lengths(whitened) / self.radius, 1))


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
            if isinstance(block, Spanning):
                own = map(projections[block.name], rows_by_person(block.name))
                projections[block.name + SPREAD] = _spread([rows.mean(axis=0) for rows in own])
        return cls(scheme, projections)

    def _spans(self, name: str) -> bool:
        return name + SPREAD in (self.projections or ())

    def _weights(self) -> dict[str, float]:
        weights = {
            block.name: block.calibrated_weight if self.projections else block.default_weight
            for block in self.scheme.blocks
        }
        return {name: weight for name, weight in weights.items() if weight}

    def embed(self, samples: Sequence[Features]) -> Embedded:
        rows = {name: np.array([sample[name][0] for sample in samples]) for name in self._weights()}
        if not self.projections:
            return rows
        return {
            name: _stack([self.projections[name](sample[name]) for sample in samples])
            if self._spans(name)
            else self.projections[name](block)
            for name, block in rows.items()
        }

    def average(self, samples: Embedded, members: Sequence[Sequence[int]]) -> Embedded:
        """One row for each list of `members`: what stands for a person in a gallery."""

        def means(rows: Rows) -> Rows:
            return np.array([rows[list(indices)].mean(axis=0) for indices in members])

        if not self.projections:
            return {name: means(rows) for name, rows in samples.items()}
        return {
            name: _stack([_span(rows[list(indices)]) for indices in members])
            if self._spans(name)
            else _unit(means(_unit(rows))) * means(_lengths(rows))
            for name, rows in samples.items()
        }

    def similarity(self, probes: Embedded, gallery: Embedded) -> Scores:
        """Probes by people. Logarithms let blocks add up whatever their units."""
        scores = [
            weight * self._block_similarity(name, probes[name], gallery[name])
            for name, weight in self._weights().items()
        ]
        return np.asarray(np.sum(scores, axis=0), dtype=np.float64)

    def _block_similarity(self, name: str, probes: Rows, gallery: Rows) -> Rows:
        if not (self.projections and self._spans(name)):
            return np.asarray(-np.log(self._distance(probes, gallery) + _LEAST_DISTANCE))
        gaps = (1 - _cosine_to_span(probes[:, 0], gallery)).clip(min=_LEAST_DISTANCE)
        spreads = _lengths(self.projections[name + SPREAD].whiten(probes[:, 0]))
        deviations = (-np.log(gaps) - _STRANGER_SIMILARITY) / spreads
        return np.asarray(np.arcsinh(deviations / _LINEAR_SPREADS))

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


def _spread(centres: Sequence[Rows]) -> Projection:
    """Whitens a row into one whose length is the deviation of its products with these centres."""
    mean = np.mean(centres, axis=0)
    offsets = np.array(centres) - mean
    scatters, axes = np.linalg.eigh(offsets.T @ offsets)
    return Projection(mean, axes.T, np.sqrt((scatters + _SPREAD_PRIOR) / len(centres)))


def _stack(groups: Sequence[Rows]) -> Rows:
    """Groups x rows x features; the smaller groups end in rows of zeros."""
    stack = np.zeros((len(groups), max(map(len, groups)), groups[0].shape[1]))
    for padded, rows in zip(stack, groups, strict=True):
        padded[: len(rows)] = rows
    return stack


def _span(stack: Rows) -> Rows:
    """The centre, then orthogonal axes, each shorter than 1 the less the rows vary along it."""
    rows = stack.reshape(-1, stack.shape[-1])
    rows = rows[rows.any(axis=1)] if rows.any() else rows
    centre = rows.mean(axis=0)
    _, deviations, axes = np.linalg.svd((rows - centre) / np.sqrt(len(rows)), full_matrices=False)
    lengths = deviations / np.sqrt(deviations**2 + _SPAN_VARIANCE)
    return np.vstack([centre, (lengths[:, None] * axes)[:_SPAN_AXES]])


def _cosine_to_span(probes: Rows, spans: Rows) -> Rows:
    """Probes by spans. The nearest point is centre + moves @ axes, but is never built."""
    with_probe = np.tensordot(probes, spans, axes=(1, 2))
    with_centre = np.einsum("pkd,pd->pk", spans, spans[:, 0])
    moves = with_probe[..., 1:] - with_centre[:, 1:]
    axis_squares = np.einsum("pkd,pkd->pk", spans[:, 1:], spans[:, 1:])
    products = with_probe[..., 0] + np.vecdot(moves, with_probe[..., 1:])
    squares = with_centre[:, 0] + np.vecdot(moves, 2 * with_centre[:, 1:] + moves * axis_squares)
    return np.asarray(products / np.sqrt(squares.clip(min=1e-12)))


def _lengths(rows: Rows) -> Rows:
    """As a column."""
    return np.asarray(np.sqrt(np.vecdot(rows, rows).real)[:, None].clip(min=1e-12))


def _unit(rows: Rows) -> Rows:
    return rows / _lengths(rows)
