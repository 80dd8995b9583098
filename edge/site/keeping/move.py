"""Changes the database in which a site is kept."""

import hashlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import sqlalchemy as sa

from edge.site.bulk import Rows, batches_of, insert_rows
from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.folder import SiteFolder
from edge.site.keeping.tables import TABLES, is_empty
from edge.site.schema import site_state
from edge.site.store import Site


class Moved(msgspec.Struct, frozen=True):
    store: str
    rows: int


def connect(folder: SiteFolder, store: Path | str) -> str:
    """Has the folder use a site that is there already, or a new one. Returns the store's name."""
    if store != folder.store() == folder.database and folder.database.exists():
        with closing(Database(folder.database)) as own, own.reading() as connection:
            if not is_empty(connection):
                raise SiteError(f"{own.name} holds a site; take it along with `site move`")
    with Site(folder.path, store) as site:
        folder.choose_store(store)
        return site.database.name


def move(site: Site, store: Path | str) -> Moved:
    """Copies, reads the copy back, and only then empties the source, where no erasure would reach.

    Writers wait meanwhile. Processes that still have the source open are refused afterwards.
    """
    source = site.database
    with closing(Database(store)) as target:
        with target.reading() as copy:  # before locking, in case it is the source itself
            _require_empty(target, copy)
        with site.database.reading() as original:
            if is_empty(original):
                raise SiteError(f"{source.name} holds no site to move; use `site connect`")
        with source.erasing(TABLES, lengthy=True) as original, target.writing(lengthy=True) as copy:
            _require_empty(target, copy)
            copy.execute(site_state.delete())
            rows = sum(_copy(original, copy, table) for table in TABLES)
            target.backend.settle(copy, TABLES)
            site.logbook.note(copy, "site_moved", detail=f"to {target.name}")
            for table in reversed(TABLES):
                if table is not site_state:
                    original.execute(table.delete())
            original.execute(site_state.update().values(moved_to=target.name))
    left = site.folder.store()
    site.folder.choose_store(store)
    if isinstance(left, Path):
        with suppress(sa.exc.DBAPIError), source.backend.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")  # only gives the zeroed space back
    return Moved(target.name, rows)


def _require_empty(target: Database, connection: sa.Connection) -> None:
    if not is_empty(connection):
        raise SiteError(f"{target.name} holds a site already; move only into an empty database")


def _copy(original: sa.Connection, copy: sa.Connection, table: sa.Table) -> int:
    def copying() -> Iterable[Rows]:
        for rows in batches_of(original, table):
            insert_rows(copy, table, table.c.keys(), rows)
            yield rows

    if (sent := _fingerprint(copying())) != _fingerprint(batches_of(copy, table)):
        raise SiteError(f"the copy of the table {table.name} differs; nothing was moved")
    return sent[0]


def _fingerprint(batches: Iterable[Rows]) -> tuple[int, int]:
    """The rows' count and the sum of their digests, since the stores sort text differently."""
    count = total = 0
    for rows in batches:
        count += len(rows)
        for row in map(msgspec.msgpack.encode, rows):
            total += int.from_bytes(hashlib.blake2b(row, digest_size=16).digest())
    return count, total
