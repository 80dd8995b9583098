"""A site's database, SQLite or PostgreSQL: its schema, and transactions on it.

On both, a reader sees one moment, and writers take turns and see all that came before.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa

from edge.site.errors import SiteError
from edge.site.schema import SCHEMA_REVISION
from edge.site.sqlite import Sqlite

Transaction = AbstractContextManager[sa.Connection]


class Backend(Protocol):
    name: str  # holds no password
    engine: sa.Engine
    driver_error: type[Exception]

    def reading(self) -> Transaction: ...
    def writing(self, lengthy: bool) -> Transaction: ...
    def erasing(self, tables: Sequence[sa.Table], lengthy: bool) -> Transaction: ...
    def snapshot(self) -> Transaction: ...
    def settle(self, connection: sa.Connection, tables: Sequence[sa.Table]) -> None: ...
    def cause(self, error: BaseException | None) -> str: ...


class Database:
    def __init__(self, location: Path | str) -> None:
        """A file for SQLite, or a URL for PostgreSQL."""
        self.backend = Sqlite(location) if isinstance(location, Path) else _postgres(location)
        self.name = self.backend.name
        self.guard: Callable[[sa.Connection], object] = lambda _: None  # opens each transaction
        try:
            with self.reading() as connection:
                current = self._is_current(connection)
            if not current:
                self._migrate()
        except SiteError:
            self.close()
            raise

    def reading(self) -> Transaction:
        return self._guarded(self.backend.reading())

    def writing(self, lengthy: bool = False) -> Transaction:
        """`lengthy` lifts the deadlines, for work on whole tables."""
        return self._guarded(self.backend.writing(lengthy))

    def erasing(self, tables: Sequence[sa.Table], lengthy: bool = False) -> Transaction:
        """Writing that also clears deleted rows out of `tables`. Do not rely on cascades in it."""
        return self._guarded(self.backend.erasing(tables, lengthy))

    def snapshot(self) -> Transaction:
        """Reading that may take long, and does not keep writers waiting for as long."""
        return self._guarded(self.backend.snapshot())

    def close(self) -> None:
        self.backend.engine.dispose()

    @contextmanager
    def _guarded(self, transaction: Transaction) -> Iterator[sa.Connection]:
        try:
            with transaction as connection:
                self.guard(connection)
                yield connection
        except sa.exc.DBAPIError as error:
            raise SiteError(f"{self.name}: {self.backend.cause(error.orig)}") from error
        except self.backend.driver_error as error:
            raise SiteError(f"{self.name}: {self.backend.cause(error)}") from error

    def _is_current(self, connection: sa.Connection) -> bool:
        if not sa.inspect(connection).has_table("alembic_version"):
            return False
        revision: str = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or ""
        if revision > SCHEMA_REVISION:
            raise SiteError(
                f"{self.name}: written by a newer Stridegate (schema {revision}, this release "
                f"reads up to {SCHEMA_REVISION}); upgrade to open it"
            )
        return revision == SCHEMA_REVISION

    def _migrate(self) -> None:
        # Imported here because Alembic takes longer to load than most commands take to run.
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "edge.site:migrations")
        with self.writing(lengthy=True) as connection:
            if not self._is_current(connection):  # another process may have got here first
                config.attributes["connection"] = connection
                command.upgrade(config, SCHEMA_REVISION)


def _postgres(url: str) -> Backend:
    try:
        from edge.site.postgres import Postgres
    except ImportError as error:
        raise SiteError("PostgreSQL needs an extra: pip install 'stridegate[postgres]'") from error
    return Postgres(url)


def id_of(
    connection: sa.Connection, table: sa.Table, identity: dict[str, object], **if_new: object
) -> int:
    """The id of the row with that identity, which is inserted if there is none."""
    query = sa.select(table.c.id).filter_by(**identity)
    if (found := connection.scalar(query)) is None:
        connection.execute(table.insert().values(**identity, **if_new))
        found = connection.scalars(query).one()
    return int(found)
