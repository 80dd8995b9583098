import re

import pytest

from edge.link.traffic import Traffic
from edge.site.store import Site
from tests.consoles import PASSWORD
from tools.console.app import create_app
from tools.console.reading import Reading


@pytest.fixture
def store(site):
    with Site(site) as store:
        store.doors.add("Front")
        yield store


@pytest.fixture
def on_both_stores(site_path):
    """Chooses the store of the folder that `site` names."""


@pytest.fixture
def traffic():
    return Traffic()


@pytest.fixture
def app(store, traffic):
    app = create_app(store, lambda: Reading.of(traffic, 0.0))
    app.testing = True
    return app


class Visitor:
    """A browser's cookies, and its way of sending forms."""

    def __init__(self, app):
        self.client = app.test_client()
        self.get = self.client.get

    def post(self, path, **fields):
        token = re.search(r'name="csrf_token" value="(.+?)"', self.get("/login").text)[1]
        return self.client.post(path, data={"csrf_token": token, **fields})

    def log_in(self, name, password=PASSWORD):
        return self.post("/login", name=name, password=password)

    @property
    def is_inside(self):
        return self.get("/account").status_code == 200


@pytest.fixture
def visitor(app, store):
    def visitor(name=None, role=None):
        if role:
            store.operators.add(name, role, PASSWORD)
        made = Visitor(app)
        assert name is None or made.log_in(name).status_code == 303
        return made

    return visitor


@pytest.fixture
def api(app, store):
    """Calls an operation with an administrator's token."""
    own = store.tokens.add("script", "administrator")

    def api(call, /, status=200, token=own, **arguments):
        method, name = call.split()
        given = {"query_string" if method == "GET" else "json": arguments}
        headers = {"Authorization": f"Bearer {token}"}
        path = name if name.startswith("/") else f"/api/v1/{name}"
        response = app.test_client().open(path, method=method, headers=headers, **given)
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.text

    return api
