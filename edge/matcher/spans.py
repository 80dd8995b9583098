"""Compares a probe with all that a person's samples span, and not with their mean alone."""

from collections.abc import Sequence

import numpy as np

from edge.matcher.projection import Projection, row_lengths
from edge.matcher.scheme import Block, Rows

_SPAN_AXES = 12  # kept of the directions in which a person's rows differ
_SPAN_VARIANCE = 0.04  # along an axis of this variance, a probe is forgiven half its offset
_STRANGER_SIMILARITY = 0.12  # typical -log(1 - cosine) of a probe and somebody else's span
_SPREAD_PRIOR = 0.6  # a few people leave most directions untried, and their own over-counted
_LINEAR_SPREADS = 2.0  # beyond, scores are compressed: look-alikes outnumber a normal tail's
_LEAST_GAP = 1e-3


class Spanning(Block):
    """A block that changes with the view, differently for each person.

    Once calibrated, a person is the span of all their rows, parts included, and not one point.
    A probe is scored by its cosine to the nearest point of that span, in units of how much such
    cosines differ between people, so that a common build counts for less than a rare one.
    """


def similarity(probes: Rows, spans: Rows, spread: Projection) -> Rows:
    """Probes by spans."""
    gaps = (1 - _cosine_to_span(probes, spans)).clip(min=_LEAST_GAP)
    deviations = (-np.log(gaps) - _STRANGER_SIMILARITY) / row_lengths(spread.whiten(probes))
    return np.asarray(np.arcsinh(deviations / _LINEAR_SPREADS))


def fit_spread(centres: Sequence[Rows]) -> Projection:
    """Whitens a row into one whose length is the deviation of its products with these centres."""
    mean = np.mean(centres, axis=0)
    offsets = np.array(centres) - mean
    scatters, axes = np.linalg.eigh(offsets.T @ offsets)
    return Projection(mean, axes.T, np.sqrt((scatters + _SPREAD_PRIOR) / len(centres)))


def stack(groups: Sequence[Rows]) -> Rows:
    """Groups x rows x features; the smaller groups end in rows of zeros."""
    stacked = np.zeros((len(groups), max(map(len, groups)), groups[0].shape[1]))
    for padded, rows in zip(stacked, groups, strict=True):
        padded[: len(rows)] = rows
    return stacked


def span(samples: Rows) -> Rows:
    """The centre, then orthogonal axes, each shorter than 1 the less the rows vary along it."""
    rows = samples.reshape(-1, samples.shape[-1])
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
