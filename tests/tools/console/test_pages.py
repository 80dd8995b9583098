import io
import time

import pytest

from edge.site.operators import SESSION_S
from tests.consoles import PASSWORD, happen, last_entry
from tests.sites import everything_on_disk
from tools.console import uploads

NEW_PASSWORD = "another long phrase"


def test_the_first_operator_is_made_on_the_command_line(run, visitor, store):
    stranger = visitor()
    assert "stridegate operators add" in stranger.get("/login").text
    assert stranger.log_in("admin", "").status_code == 403
    add = "operators", "add", "Ada", "--role", "Administrator"
    assert "between 12" in run(*add, stdin="short\n", status=1).stderr
    run(*add, stdin=f"{PASSWORD}\r\n")
    assert "exists" in run(*add, stdin=NEW_PASSWORD, status=1).stderr
    assert visitor("ADA").is_inside
    assert PASSWORD.encode() not in everything_on_disk(store.folder)
    assert [one["role"] for one in run("operators", "list", "--json").records] == ["administrator"]


def test_every_page_needs_a_login_and_every_form_its_token(app, visitor):
    stranger, ada = visitor(), visitor("ada", "administrator")
    for rule in app.url_map.iter_rules():
        path = rule.rule.replace("<path:name>", "doors/add")
        if rule.endpoint.startswith("pages.") and "GET" in rule.methods:
            assert stranger.get(path).location == "/login"
        if "POST" in rule.methods and not path.startswith("/api/"):
            assert "CSRF" in ada.client.post(path, data={"door": "Back"}).text
            assert path == "/login" or stranger.post(path, door="Back").location == "/login"


def test_a_viewer_sees_and_changes_nothing(visitor, store):
    store.people.add("Bo")
    viewer = visitor("vic", "viewer")
    assert "/do/" not in viewer.get("/person?person=Bo").text
    for path in ("/do/people/revoke", "/erase", "/enrol", "/person/export"):
        assert viewer.post(path, person="Bo").status_code == 403
    assert store.people.record("Bo").access.revoked_at is None


@pytest.mark.parametrize("ending", ["logout", "removal", "reset", "change", "age"])
def test_sessions_end(ending, visitor, run, store, monkeypatch):
    ada, thief = visitor("ada", "viewer"), visitor()
    thief.client.set_cookie("stridegate", ada.client.get_cookie("stridegate").value)
    assert thief.is_inside
    if ending == "logout":
        ada.post("/logout")
    elif ending == "removal":
        run("operators", "remove", "ada")
        store.operators.add("ada", "viewer", PASSWORD)
    elif ending == "reset":
        run("operators", "password", "ada", stdin=NEW_PASSWORD)
    elif ending == "change":
        new = {"new": NEW_PASSWORD, "again": NEW_PASSWORD}
        assert ada.post("/password", current="a wrong guess", **new).status_code == 403
        assert ada.post("/password", current=PASSWORD, **new).status_code == 303
        assert visitor().log_in("ada", NEW_PASSWORD).status_code == 303
    else:
        later_s = time.time() + SESSION_S + 1
        monkeypatch.setattr(time, "time", lambda: later_s)
    assert not ada.is_inside and not thief.is_inside


def test_logins_are_throttled_for_that_name_and_address_only(visitor, store):
    store.operators.add("ada", "viewer", PASSWORD)
    guesser, owner = visitor(), visitor()
    assert [guesser.log_in(" Ada", "guess").status_code for _ in range(6)] == [403] * 5 + [429]
    assert guesser.log_in("ada").status_code == 429
    assert last_entry(store, "login_failed").detail == "ada"
    owner.client.environ_base["REMOTE_ADDR"] = "127.0.0.2"
    assert owner.log_in("ada").status_code == 303


def test_only_its_own_host_names_are_answered(app):
    def status(host):
        return app.test_client().get("/login", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost:7480", "127.0.0.1", "[::1]:7480")} == {200}
    assert {status(host) for host in ("rebound.example", "localhost.example", "[")} == {400}


@pytest.mark.usefixtures("on_both_stores")
def test_names_stay_text_on_every_page(visitor, store):
    name = '"><b id=x>{{7*7}}'
    store.people.add(name)
    store.units.admit(name, "a" * 64)
    store.groups.add(name, [name])
    store.rights.grant(name, name, group=True)
    happen(store, "alarm", "tamper", door=name)
    store.incidents.dispute(happen(store, "granted", "face", name, name))
    ada = visitor(name, "administrator")
    pages = dict.fromkeys(["/", "/doors", "/groups", "/erasures"])
    pages |= {"/door": "door", "/group": "group", "/people": "search", "/log": "text"}
    pages |= dict.fromkeys(["/person", "/erase", "/enrol"], "person")
    for path, key in pages.items():
        page = ada.get(path, query_string={key: name} if key else {})
        assert page.status_code == 200 and "<b id=x>" not in page.text and "{{7*7}}" in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert page.headers["Cache-Control"] == "no-store"


def test_uploads_past_a_limit_are_refused(visitor, store, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_BYTES", 300_000)
    ada = visitor("ada", "administrator")

    def upload(count, size, consent="signed"):
        files = [(io.BytesIO(bytes(size)), "walk.mp4") for _ in range(count)]
        return ada.post("/enrol", person="Bo", consent=consent, way="files", files=files)

    assert upload(1, 310_000).status_code == 413
    assert "between 1 and 20" in upload(21, 10_000).text
    assert "consent" in upload(1, 1, consent="\u200b").text
    assert store.directory.count() == 0
