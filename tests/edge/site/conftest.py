import pytest

from edge.matcher import schemes
from edge.matcher.schemes.face import FACES
from edge.site.store import Site
from tests.toy_gait import toy_scheme  # noqa: F401


@pytest.fixture
def site(site_path):
    with Site(site_path) as site:
        yield site


@pytest.fixture
def real_faces(monkeypatch):
    monkeypatch.setattr(schemes, "_SCHEMES", (*schemes._SCHEMES, *FACES))
