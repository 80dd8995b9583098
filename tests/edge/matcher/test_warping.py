from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from edge.matcher import warping
from edge.matcher.metric import index_ranges
from edge.matcher.scheme import Block
from edge.matcher.schemes.face_motion import FACE_MOTION
from edge.matcher.warping import WarpingMetric, warped_distances

SCHEME = replace(FACE_MOTION, blocks=(Block("x", 1, 1, shrinkage=0.1),))


def textbook_distance(left, right):
    total = np.full((len(left) + 1, len(right) + 1), np.inf)
    total[0, 0] = 0
    for i, j in product(range(len(left)), range(len(right))):
        cost = 1 - left[i] @ right[j]
        stretched = min(total[i, j + 1], total[i + 1, j]) + warping._STRETCH_COST
        total[i + 1, j + 1] = cost + min(total[i, j] + cost, stretched)
    return total[-1, -1] / (len(left) + len(right))


@pytest.mark.parametrize("seed", range(8))
def test_distances_agree_with_the_textbook_recursion(seed, monkeypatch):
    monkeypatch.setattr(warping, "_PAIRS_AT_ONCE", 5)
    rng = np.random.default_rng(seed)
    sides = [rng.normal(size=(*rng.integers(1, 9, 2), 4)) for _ in range(2)]
    probes, gallery = (side / np.linalg.norm(side, axis=2, keepdims=True) for side in sides)
    expected = [[textbook_distance(probe, entry) for entry in gallery] for probe in probes]
    np.testing.assert_allclose(warped_distances(probes, gallery), expected, atol=1e-5)


def people(rng, nuisance):
    """Each has a curve of their own, said at an uneven pace, with noise in the first two terms."""

    def take(terms):
        phase = np.linspace(0, 1, 18)[:, None] ** np.exp(rng.uniform(-0.5, 0.5))
        rows = np.cos(np.pi * phase * np.arange(1, 5)) @ terms
        rows[:, :2] += nuisance * rng.normal(size=(18, 2))
        return {"x": rows.astype(np.float32)}

    return [[take(terms) for _ in range(4)] for terms in rng.normal(size=(20, 4, 10))]


def rank1(metric, everybody):
    enrolled = [own[1:] for own in everybody]
    samples = metric.embed([take for own in enrolled for take in own])
    gallery = metric.average(samples, index_ranges(enrolled))
    scores = metric.similarity(metric.embed([own[0] for own in everybody]), gallery)
    return np.mean(scores.argmax(axis=1) == np.arange(len(everybody)))


def test_an_uneven_pace_does_not_hide_a_person():
    assert rank1(WarpingMetric(SCHEME), people(np.random.default_rng(0), nuisance=0)) == 1


def test_a_fit_on_other_people_discounts_what_varies_between_takes():
    rng = np.random.default_rng(0)
    fitted, scored = WarpingMetric.fit(SCHEME, people(rng, 10)), people(rng, 10)
    assert rank1(fitted, scored) >= 0.9 > 0.7 >= rank1(WarpingMetric(SCHEME), scored)
