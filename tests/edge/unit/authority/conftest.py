from contextlib import ExitStack, closing

import pytest

from edge.site.folder import SiteFolder
from edge.site.store import Site
from edge.unit.authority.central import central_authority
from tests.sites import let_in
from tests.toy_gait import toy_scheme  # noqa: F401


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr("edge.unit.authority.follower.SYNC_INTERVAL_S", 0.05)
    monkeypatch.setattr("edge.site.service.POLL_S", 0.05)


@pytest.fixture
def unit_folder(tmp_path):
    return SiteFolder(tmp_path / "unit")


@pytest.fixture
def site(request, tmp_path, unit_folder):
    """Ada may use Front, whose unit has `unit_folder`."""
    if getattr(request, "param", None) == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        SiteFolder(tmp_path / "site").choose_store(url)
    with Site(tmp_path / "site") as site:
        site.units.admit("Front", unit_folder.unit_keys().public)
        let_in(site, "Ada", 1)
        yield site


@pytest.fixture
def central(unit_folder):
    with ExitStack() as opened:

        def central(service, queue_events=1000, **options):
            link = unit_folder, service.address, service.public_key
            authority = central_authority(*link, queue_events=queue_events, **options)
            return opened.enter_context(closing(authority))

        yield central
