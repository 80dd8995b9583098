import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from edge.site.errors import SiteError
from edge.site.folder import SiteFolder
from edge.site.schema import SCHEMA_REVISION, metadata
from edge.site.store import Site
from hal.errors import InputError

OPEN = """
import sys
from pathlib import Path
from edge.site.store import Site
print("ready", flush=True)
sys.stdin.read()
Site(Path(sys.argv[1])).units.admit(sys.argv[2], sys.argv[2] * 64)
print("alembic" in sys.modules)
"""


def start_opening(folder, name):
    command = [sys.executable, "-c", OPEN, folder, name]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


def test_the_migrations_give_the_schema(site):
    with site.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    config = Config()
    config.set_main_option("script_location", "edge.site:migrations")
    assert ScriptDirectory.from_config(config).get_heads() == [SCHEMA_REVISION]


def test_processes_may_race_to_first_use_and_later_ones_skip_alembic(tmp_path):
    racers = [start_opening(tmp_path / "site", name) for name in "ab"]
    for racer in racers:
        racer.stdin.close()
    for racer in racers:
        with racer:
            assert racer.wait() == 0
    assert start_opening(tmp_path / "site", "c").communicate()[0] == "False\n"
    with Site(tmp_path / "site") as site:
        assert [unit.unit for unit in site.units.records()] == ["a", "b", "c"]


def test_a_site_is_private(site):
    site.folder.matcher_keys()
    assert site.folder.path.stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in site.folder.path.iterdir()} == {0o600}


@pytest.mark.parametrize("site_path", ["sqlite"], indirect=True)
def test_a_newer_schema_is_refused_and_left_alone(site):
    with closing(sqlite3.connect(site.folder.database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9000'")
    before = site.folder.database.read_bytes()
    with pytest.raises(SiteError, match=r"site\.db: written by a newer Stridegate"):
        Site(site.folder.path)
    assert site.folder.database.read_bytes() == before


def test_a_damaged_database_or_folder_is_named(tmp_path):
    (tmp_path / "site.db").write_bytes(b"not a database" * 100)
    with pytest.raises(SiteError, match=r"site\.db: file is not a database"):
        Site(tmp_path)
    with pytest.raises(InputError, match="cannot be the site folder"):
        Site(tmp_path / "site.db")


def test_the_folder_comes_from_the_option_the_environment_or_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("STRIDEGATE_SITE", str(tmp_path / "b"))
    assert SiteFolder(tmp_path / "a").path == tmp_path / "a"
    assert SiteFolder().path == tmp_path / "b"
    monkeypatch.setenv("STRIDEGATE_SITE", "")
    assert SiteFolder().path == tmp_path / "stridegate" / "site"
