"""What tests of sites and units share."""

import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from edge.link.messages import Event, Report
from edge.link.sockets import Address
from edge.site.database import Database
from edge.site.desk import Desk
from edge.site.names import name_digest
from edge.site.schema import metadata
from edge.site.service import MatcherService
from edge.site.store import Site
from edge.template import Template
from tests.toy_gait import toy_walk

PATIENCE_S = 30


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def let_in(site, name, walker, door=None):
    site.people.enroll(name, [toy_walk(walker)], "signed")
    site.rights.grant(name, door)


def toy_face(person, take=0):
    own = np.random.default_rng([2, person]).normal(size=128)
    varied = own + 0.2 * np.random.default_rng([3, person, take]).normal(size=128)
    return Template("face", "face-128/1+toy", 1.0, (varied / 8).astype("<f2").tobytes())


def everything_on_disk(folder):
    """The folder's files and, on PostgreSQL, those of the site's tables and indexes."""
    files = [file for file in folder.path.iterdir() if file != folder.log_reserve]
    if isinstance(url := folder.store(), str):
        with closing(Database(url)) as database, database.reading() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            paths = connection.exec_driver_sql(
                "SELECT current_setting('data_directory') || '/' || pg_relation_filepath(oid) "
                "FROM pg_class WHERE oid >= 16384 AND relfilenode > 0"  # not the catalogues
            )
            files += map(Path, paths.scalars())
    return b"".join(file.read_bytes() for file in files)


def by_hand(site, script):
    with site.database.writing() as connection:
        for statement in script.split(";"):
            connection.exec_driver_sql(statement)


def every_row(site):
    with site.database.reading() as connection:
        return {name: set(connection.execute(t.select())) for name, t in metadata.tables.items()}


def report(site, passes, time_s=None, first=0):
    """Logs a grant for each (person, card), as the unit Front would."""
    site.units.admit("Front", "f" * 64)
    events = [
        Event(bytes(16), position, time_s, "granted", "badge", name and name_digest(name), card)
        for position, (name, card) in enumerate(passes, first)
    ]
    for start in range(0, len(events), 200):
        Desk(site).answer("Front", Report(tuple(events[start : start + 200])))


@contextmanager
def matcher_running(site, port=0):
    stop = threading.Event()
    with Site(site.folder.path) as its_site:
        service = MatcherService(its_site, Address(port=port))
        thread = threading.Thread(target=service.run, args=[stop])
        thread.start()
        try:
            yield service
        finally:
            stop.set()
            thread.join()
