"""What is particular to a site on a PostgreSQL server."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict

from edge.site.errors import SiteError
from edge.site.sqlite import BUSY_TIMEOUT_S

CONNECT_TIMEOUT_S = 3  # libpq takes whole seconds, and at least 2
SILENCE_S = 10.0
LENGTHY_SILENCE_S = 3600.0
REWRITTEN_BYTES = 16 << 20  # rewriting a table shuts out its readers, so only up to this size

# An unescaped @ or / in a password would make part of it the host or the database, which are shown.
_URL = re.compile(r"postgres(ql)?://([^/@]*@)?[^@]*")
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": CONNECT_TIMEOUT_S,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "application_name": "stridegate",
}
# The server frees the writers' lock when its holder is cut off or frozen. Compiling a query or
# starting workers for it takes longer than the site's queries do.
_SESSION = """
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SET idle_in_transaction_session_timeout = '60s';
    SET jit = off; SET max_parallel_workers_per_gather = 0
"""
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# The wait is cut into turns, so that a busy server is told from a silent one.
_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1s';
    SELECT pg_advisory_xact_lock({int.from_bytes(b"stridegt")}); SET LOCAL lock_timeout = DEFAULT
"""

logger = logging.getLogger(__name__)


class _Connection(psycopg.Connection[Any]):
    """Gives up on a server that says nothing, which TCP's own timers miss if it merely hangs."""

    silence_s = SILENCE_S

    def wait(self, gen: PQGen[RV], *args: Any, **options: Any) -> RV:
        return super().wait(self._watched(gen), *args, **options)

    def _watched(self, gen: PQGen[RV]) -> PQGen[RV]:
        heard_s = time.monotonic()
        try:
            wanted = next(gen)
            while True:
                if ready := (yield wanted):
                    heard_s = time.monotonic()
                elif time.monotonic() - heard_s > self.silence_s:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"no answer for {self.silence_s:g} s")
                wanted = gen.send(ready)
        except StopIteration as done:
            return cast(RV, done.value)


class Postgres:
    driver_error: type[Exception] = psycopg.Error

    def __init__(self, url: str) -> None:
        self._parameters = given = _DEFAULTS | _parsed(url)
        given["client_encoding"] = "utf8"
        port = f":{given['port']}" if "port" in given else ""
        self.name = f"PostgreSQL at {given.get('host', 'localhost')}{port}/{given['dbname']}"
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            max_overflow=-1,
            use_native_hstore=False,
            hide_parameters=True,
        )

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(_READ, lengthy=False)

    def writing(self, lengthy: bool) -> AbstractContextManager[sa.Connection]:
        return self._transaction(_WRITE, lengthy)

    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(_READ, lengthy=True)

    @contextmanager
    def erasing(self, tables: Sequence[sa.Table], lengthy: bool) -> Iterator[sa.Connection]:
        with self.writing(lengthy) as connection:
            yield connection
        try:
            with self.engine.connect() as connection:
                _driver(connection).silence_s = BUSY_TIMEOUT_S
                for table in tables:
                    self._vacuum(connection, table)
        except sa.exc.DBAPIError as error:  # the erasure itself stands
            logger.warning("%s: erased, but not vacuumed: %s", self.name, self.cause(error.orig))

    def settle(self, connection: sa.Connection, tables: Sequence[sa.Table]) -> None:
        """Moves the counters past ids that were inserted, and tells the planner."""
        for table in tables:
            if (column := table.autoincrement_column) is not None:
                counter = sa.func.pg_get_serial_sequence(table.name, column.name)
                past = sa.func.greatest(sa.func.max(column), sa.func.nextval(counter))
                connection.execute(sa.select(sa.func.setval(counter, past)))
            connection.exec_driver_sql(f"ANALYZE {table.name}")

    def cause(self, error: BaseException | None) -> str:
        """Later lines may quote a row."""
        return " ".join(str(error).partition("\n")[0].split())

    def _connect(self) -> _Connection:
        # Plans made for one value of a log filter are bad for another, so none is prepared.
        connection = _Connection.connect(
            autocommit=True, prepare_threshold=None, **self._parameters
        )
        connection.execute(_SESSION)
        return connection

    @contextmanager
    def _transaction(self, begin: str, lengthy: bool) -> Iterator[sa.Connection]:
        with self._begun(begin) as connection:
            _driver(connection).silence_s = LENGTHY_SILENCE_S if lengthy else SILENCE_S
            if lengthy:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '1h'")
            yield connection
            connection.commit()

    def _begun(self, begin: str) -> sa.Connection:
        give_up_s, reconnected = time.monotonic() + BUSY_TIMEOUT_S, False
        while True:
            with ExitStack() as on_failure:
                connection = on_failure.enter_context(self.engine.connect())
                _driver(connection).silence_s = min(SILENCE_S, CONNECT_TIMEOUT_S)
                try:
                    connection.exec_driver_sql(begin)
                except sa.exc.DBAPIError as error:
                    if error.connection_invalidated and not reconnected:
                        reconnected = True  # the server may have restarted since its last use
                    elif not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                        raise
                    elif time.monotonic() > give_up_s:
                        raise SiteError(f"{self.name}: another writer keeps it locked") from error
                else:
                    on_failure.pop_all()
                    return connection

    def _vacuum(self, connection: sa.Connection, table: sa.Table) -> None:
        """ANALYZE, because the planner's statistics quote values."""
        size = connection.scalar(sa.select(sa.func.pg_total_relation_size(table.name))) or 0
        if size <= REWRITTEN_BYTES:
            connection.exec_driver_sql("SET lock_timeout = '200ms'")
            try:
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {table.name}")
                return
            except sa.exc.OperationalError as error:
                if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                    raise
            finally:
                if not connection.invalidated:
                    connection.exec_driver_sql("RESET lock_timeout")
        connection.exec_driver_sql(f"VACUUM (ANALYZE, INDEX_CLEANUP, SKIP_LOCKED) {table.name}")


def _driver(connection: sa.Connection) -> _Connection:
    return cast(_Connection, connection.connection.driver_connection)


def _parsed(url: str) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # its message quotes the URL
        given = conninfo_to_dict(url) if _URL.fullmatch(url) else {}
        if "dbname" in given and re.fullmatch("[0-9,]*", str(given.get("port", ""))):
            return given
    raise SiteError(
        "the database URL is not like postgresql://USER:PASSWORD@HOST/DATABASE; "
        "in a password, write @ as %40, / as %2F and % as %25"
    )
