"""Score normalisation for people who have look-alikes in the gallery.

A network packs some kinds of face closer together than others. Strangers come near a person whom
other enrolled people are near, so that person's scores are marked down. Nobody's are marked up,
which keeps the false-accept rate whatever the gallery.
"""

import numpy as np

from edge.matcher.metric import Metric
from edge.matcher.scale import Scores
from edge.matcher.scheme import Scheme
from edge.matcher.table import Numbers, Table

COHORT = 500  # people compared with each person, so that a large gallery loads in linear time

_NEIGHBOURS = 5
_WEIGHT = 0.5
_PEOPLE_AT_ONCE = 250  # keeps their similarities in the processor's cache


def handicaps(scheme: Scheme, table: Table, rows: Numbers, cohort: Numbers) -> Scores:
    """What to take from any probe's log ratio for the person in each of `rows`."""
    if scheme.crowding is None:
        return np.zeros(len(rows))
    metric, others = Metric(scheme), table.take(cohort)
    low, high = scheme.crowding
    excess = np.empty(len(rows))
    for start in range(0, len(rows), _PEOPLE_AT_ONCE):
        part = slice(start, start + _PEOPLE_AT_ONCE)
        similarities = metric.similarity(table.take(rows[part]), others)
        similarities[rows[part, None] == cohort] = -np.inf
        similarities.partition(-min(_NEIGHBOURS, len(cohort)), axis=1)
        excess[part] = (similarities[:, -_NEIGHBOURS:].clip(low, high) - low).sum(axis=1)
    return scheme.default_scale.slope * _WEIGHT * excess / _NEIGHBOURS
