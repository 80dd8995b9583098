import os
import shutil
import signal
import subprocess
import sys
import traceback

import pytest

from edge.site.errors import SiteError
from edge.site.folder import SiteFolder
from edge.site.keeping.move import connect
from edge.site.log.reading import Filter
from edge.site.store import Site
from hal.errors import InputError
from tests.postgres import PASSWORD

on_postgres = pytest.mark.parametrize("site_path", ["postgres"], indirect=True)

WRITE = """
import sys
from pathlib import Path
from edge.link.messages import Event
from edge.site.log.intake import take_events
from edge.site.store import Site
from edge.site.units import Posting
print("ready", flush=True)
sys.stdin.read()
site = Site(Path(sys.argv[1]))
for n in range(20):
    site.doors.add(f"Door {n}")
    events = [Event(bytes(16), p, None, "granted", "badge", None, p) for p in (n, n + 1)]
    with site.database.writing() as connection:
        take_events(connection, site.logbook, Posting(1, "Front", 1, "Front", True, None), events)
"""


def test_processes_race_to_first_use_and_log_each_event_once(tmp_path, postgres):
    folder = SiteFolder(tmp_path / "site")
    folder.choose_store(postgres.new_database("template0"))
    command = [sys.executable, "-c", WRITE, folder.path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        assert one.stdout.readline() == other.stdout.readline() == b"ready\n"
        one.stdin.close()
        other.stdin.close()
        assert one.wait() == other.wait() == 0
    with Site(folder.path) as site:
        assert [e.card for e in site.log.entries(Filter(kind="granted"))] == list(range(21))
        assert site.log.verify().entries == 41


@on_postgres
def test_a_second_machine_needs_only_the_data_key(site, tmp_path):
    site.people.add("Ada")
    url, second = site.folder.store(), SiteFolder(tmp_path / "second")
    with pytest.raises(InputError, match="data key is missing; copy it"):
        connect(second, url)
    Site(second.path).close()  # a site of its own, with other keys
    with pytest.raises(InputError, match="not the data key of PostgreSQL"):
        connect(second, url)
    shutil.copy(site.folder.data_key, second.data_key)
    with pytest.raises(InputError, match="not the matcher key of PostgreSQL"):
        connect(second, url)
    assert second.store() == second.database
    second.matcher_key.unlink()
    connect(second, url)
    assert second.matcher_keys() == site.folder.matcher_keys()
    with Site(second.path) as same:
        assert same.people.enrolled_name("ada") == "Ada"


@on_postgres
def test_an_outage_is_named_and_passes(site, postgres):
    postgres.stop()
    try:
        with pytest.raises(SiteError, match=r"^PostgreSQL at .*connection"):
            site.people.add("Ada")
    finally:
        postgres.start()
    site.people.add("Ada")
    postgres.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE application_name = 'stridegate'"
    )
    site.people.add("Bo")
    assert site.log.verify().entries == 2


@on_postgres
def test_a_hung_server_is_given_up_on_and_a_busy_one_is_awaited(site, monkeypatch):
    with site.database.reading() as connection:
        server = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    monkeypatch.setattr("edge.site.postgres.SILENCE_S", 0.5)
    try:
        with pytest.raises(SiteError, match="no answer"), site.database.writing() as connection:
            site.logbook.note(connection, "lost")
            os.kill(server, signal.SIGSTOP)
    finally:
        os.kill(server, signal.SIGCONT)
    monkeypatch.undo()
    monkeypatch.setattr("edge.site.postgres.BUSY_TIMEOUT_S", 0)
    with site.database.writing(), pytest.raises(SiteError, match="another writer"):
        site.people.add("Ada")
    site.people.add("Ada")
    site.log.verify()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url.replace(PASSWORD, f"{PASSWORD}x"),
        lambda url: url.replace(PASSWORD, f"x@{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"1/{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"%zz{PASSWORD}"),
        lambda url: url.replace("/postgres?", "/absent?"),
        lambda url: url.replace("/postgres?", "?"),
        lambda url: url.replace("postgresql", "mysql"),
        lambda url: f"{url}/absent&password={PASSWORD}",
        lambda url: f"{url}&{PASSWORD}",
    ],
)
def test_a_bad_url_is_refused_without_showing_the_password(tmp_path, postgres, spoil):
    with pytest.raises(SiteError) as refusal:
        connect(SiteFolder(tmp_path), spoil(postgres.url("postgres")))
    assert PASSWORD not in "".join(traceback.format_exception(refusal.value))
    assert "\n" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []
