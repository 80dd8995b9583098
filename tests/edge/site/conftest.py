import pytest

from edge.site.store import Site
from tests.toy_gait import toy_scheme  # noqa: F401


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site") as site:
        yield site
