"""What is particular to a site in a SQLite file."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from edge.site.errors import SiteError

BUSY_TIMEOUT_S = 30.0

_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # `erasing` leaves no copy in a temporary folder
    # The default rollback journal is removed at each commit, so unlike a write-ahead log it keeps
    # no erased pages. EXTRA makes that removal survive a power cut.
    "synchronous = EXTRA",
)


class Sqlite:
    driver_error: type[Exception] = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        try:
            # SQLite would make the file readable by all. Its journal takes the file's mode.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise SiteError(f"{path}: {error.strerror}") from error
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_S, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "connect", _configure)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN")

    def writing(self, lengthy: bool) -> AbstractContextManager[sa.Connection]:
        # Locking at the start makes writers queue; upgrading a read lock would fail at once.
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def erasing(self, tables: Sequence[sa.Table], lengthy: bool) -> Iterator[sa.Connection]:
        """Ends by writing `tables` afresh, with foreign keys off.

        secure_delete misses the copies that moved rows leave in a page, and VACUUM would rewrite
        the whole log as well. Emptying a table zeroes all its pages.
        """
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                for table in tables:
                    for statement in (
                        f"CREATE TEMP TABLE kept AS SELECT * FROM {table.name}",
                        f"DELETE FROM {table.name}",
                        f"INSERT INTO {table.name} SELECT * FROM kept",
                        "DROP TABLE kept",
                    ):
                        connection.exec_driver_sql(statement)
                connection.commit()
            finally:
                connection.invalidate()  # never lent out again without its foreign keys

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Of a copy without a name, since a reader of the file itself holds up every writer."""
        try:
            with tempfile.NamedTemporaryFile(dir=self._path.parent) as file:
                copy = sqlite3.connect(file.name)
                copy.execute("PRAGMA journal_mode = OFF")
            with closing(sqlite3.connect(self._path, timeout=BUSY_TIMEOUT_S)) as source:
                copy.execute("PRAGMA synchronous = OFF")
                source.backup(copy)
        except (OSError, sqlite3.Error) as error:
            raise SiteError(f"{self.name}: cannot take a snapshot: {error}") from error
        engine = sa.create_engine("sqlite://", creator=lambda: copy, poolclass=sa.NullPool)
        with engine.connect() as connection:
            yield connection

    def settle(self, connection: sa.Connection, tables: Sequence[sa.Table]) -> None:
        """SQLite's counters follow the ids that are inserted."""

    def cause(self, error: BaseException | None) -> str:
        return str(error)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
