"""A made-up extractor whose templates cost nothing, for testing what stores and carries them."""

import numpy as np
import pytest

from edge.matcher.scale import ScoreScale
from edge.matcher.scheme import Block, Scheme
from edge.template import Template

FEATURES = 32
EXTRACTOR = "toy"

_SCHEME = Scheme(
    "gait",
    EXTRACTOR,
    lambda data: {"all": np.frombuffer(data, np.float32).reshape(1, FEATURES)},
    (Block("all", 1.0, 1.0, 1.0),),
    ScoreScale(slope=4.0, offset=10.0, tail_centre=-4.1, tail_spread=0.3),
    false_accept_rate=0.01,
)


def toy_walk(person, walk=0, noise=0.1):
    own = np.random.default_rng([0, person]).normal(size=FEATURES)
    varied = own + noise * np.random.default_rng([1, person, walk]).normal(size=FEATURES)
    return Template("gait", EXTRACTOR, 1.0, varied.astype(np.float32).tobytes())


@pytest.fixture(autouse=True)
def toy_scheme(monkeypatch):
    """Import this into a test module to have the matcher read toy templates."""
    monkeypatch.setattr("edge.matcher.schemes._SCHEMES", (_SCHEME,))
