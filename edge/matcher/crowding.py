"""Score normalisation for people who have look-alikes in the gallery.

A network packs some kinds of face closer together than others. Strangers come near a person whom
other enrolled people are near, so that person's scores are marked down. Nobody's are marked up,
which keeps the false-accept rate whatever the gallery.
"""

from collections.abc import Mapping
from math import ceil

import numpy as np

from edge.matcher.metric import Metric, index_ranges
from edge.matcher.scale import Scores
from edge.matcher.scheme import Features, Scheme

_NEIGHBOURS = 5
_WEIGHT = 0.5
_MOST_COMPARED = 500  # with each person, so that a large gallery loads in linear time


def handicaps(scheme: Scheme, people: Mapping[str, list[Features]]) -> Scores:
    """What to take from any probe's log ratio for each person."""
    if scheme.crowding is None:
        return np.zeros(len(people))
    metric = Metric(scheme)
    samples = metric.embed([sample for own in people.values() for sample in own])
    means = metric.average(samples, index_ranges(people.values()))
    compared = np.arange(0, len(people), ceil(len(people) / _MOST_COMPARED))
    similarities = metric.similarity({name: rows[compared] for name, rows in means.items()}, means)
    similarities[np.arange(len(compared)), compared] = -np.inf
    low, high = scheme.crowding
    excess = np.sort(similarities, axis=0)[-_NEIGHBOURS:].clip(low, high) - low
    return np.asarray(scheme.default_scale.slope * _WEIGHT * excess.sum(axis=0) / _NEIGHBOURS)
