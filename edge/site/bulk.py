"""Whole tables, in and out, a batch at a time."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import sqlalchemy as sa

Rows = Sequence[Sequence[Any]]

BATCH_ROWS = 2000


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Rows
) -> None:
    """Several times as quick as SQLAlchemy's own. Dates must be ISO text."""
    into = f"{table.name} ({', '.join(map(connection.dialect.identifier_preparer.quote, columns))})"
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        driver.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)
    else:
        with driver.cursor() as cursor, cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def batches_of(connection: sa.Connection, table: sa.Table) -> Iterator[list[tuple[Any, ...]]]:
    """The same values from either store, ready for `insert_rows`."""
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=BATCH_ROWS)
    dated = any(isinstance(column.type, sa.Date) for column in table.c)
    with connection.execute(query) as result:
        for rows in result.partitions():
            yield [tuple(map(_undated, row) if dated else row) for row in rows]


def _undated(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value
