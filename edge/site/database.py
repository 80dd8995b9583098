"""Opens a site's SQLite file, brings its schema up to date, and runs transactions on it."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from edge.site.errors import SiteError
from edge.site.schema import SCHEMA_REVISION

BUSY_TIMEOUT_S = 30.0

_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # `erasing` leaves no copy in a temporary folder
    # The default rollback journal is removed at each commit, so unlike a write-ahead log it keeps
    # no erased pages. EXTRA makes that removal survive a power cut.
    "synchronous = EXTRA",
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        # SQLite would make the file readable by all. Its journal takes the file's mode.
        with self._failures_named(), suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_S, "isolation_level": None},
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)
        with self.reading() as connection:
            current = self._is_current(connection)
        if not current:
            self._migrate()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sa.Connection]:
        # Locking at the start makes writers queue; upgrading a read lock would fail at once.
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def erasing(self, tables: Sequence[sa.Table]) -> Iterator[sa.Connection]:
        """A transaction that ends by writing `tables` afresh. Foreign keys are off in it.

        secure_delete misses the copies that moved rows leave in a page, and VACUUM would rewrite
        the whole log as well. Emptying a table zeroes all its pages.
        """
        with self._failures_named(), self._engine.connect() as connection:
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

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self._failures_named(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise SiteError(f"{self.path}: {error.orig}") from error
        except OSError as error:
            raise SiteError(f"{self.path}: {error.strerror}") from error

    def _is_current(self, connection: sa.Connection) -> bool:
        if not sa.inspect(connection).has_table("alembic_version"):
            return False
        revision: str = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or ""
        if revision > SCHEMA_REVISION:
            raise SiteError(
                f"{self.path}: written by a newer Stridegate (schema {revision}, this release "
                f"reads up to {SCHEMA_REVISION}); upgrade to open it"
            )
        return revision == SCHEMA_REVISION

    def _migrate(self) -> None:
        # Imported here because Alembic takes longer to load than most commands take to run.
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "edge.site:migrations")
        with self.writing() as connection:
            if not self._is_current(connection):  # another process may have got here first
                config.attributes["connection"] = connection
                command.upgrade(config, SCHEMA_REVISION)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def id_of(
    connection: sa.Connection, table: sa.Table, identity: dict[str, object], **if_new: object
) -> int:
    """The id of the row with that identity, which is inserted if there is none."""
    query = sa.select(table.c.id).filter_by(**identity)
    if connection.scalar(query) is None:
        connection.execute(table.insert().values(**identity, **if_new))
    return int(connection.scalars(query).one())
