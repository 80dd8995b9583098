"""A throw-away PostgreSQL server, on a Unix socket in a folder of its own."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from edge.site.database import Database

PASSWORD = "s3cret-word"

on_both_stores = pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)


class Cluster:
    def __init__(self):
        found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
        if not found[0]:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
        self._programs = Path(found[0]).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="pg"))  # short enough for a socket's path
        self.data = self.folder / "data"
        self._account = {}
        if os.getuid() == 0:  # which the server refuses to run as
            self._account = {"user": "postgres", "group": "postgres", "extra_groups": []}
            shutil.chown(self.folder, "postgres")
        (self.folder / "password").write_text(PASSWORD)
        options = ["-Uowner", "-Apassword", "--pwfile=password", "-EUTF8", "--no-locale", "-N"]
        command = [self._programs / "initdb", *options, self.data]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._account)
        self._numbers = itertools.count()
        self.start()
        # SCRAM would make each connection slow.
        self.execute(f"SET password_encryption = md5; ALTER ROLE owner PASSWORD '{PASSWORD}'")
        self.execute("CREATE DATABASE migrated")
        with closing(Database(self.url("migrated"))):
            pass

    def url(self, name):
        return f"postgresql://owner:{PASSWORD}@/{name}?host={self.folder}"

    def new_database(self, template="migrated"):
        name = f"site{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def start(self):
        settings = ["listen_addresses=", "fsync=off", "full_page_writes=off", "autovacuum=off"]
        command = [self._programs / "postgres", "-D", self.data, "-k", self.folder]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                command + [f"--{setting}" for setting in settings],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **self._account,
            )
        state = self.data / "postmaster.pid"
        while not (state.exists() and "ready" in state.read_text()):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.02)

    def stop(self):
        """Cuts every connection."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
