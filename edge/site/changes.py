"""The feed that tells matchers whom to read again. `state.mark_changed` writes it."""

from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from edge.site.schema import changes


class Position(NamedTuple):
    generation: int
    token: int | None  # tells this generation from the same one of a restored site


_TOKEN = sa.select(changes.c.token).where(changes.c.generation == sa.bindparam("generation"))


def position_at(connection: sa.Connection, generation: int) -> Position:
    return Position(generation, connection.scalar(_TOKEN, {"generation": generation}))


def changed_people(
    connection: sa.Connection, since: Position, until: Position, most: int
) -> tuple[set[int], bool]:
    """Up to `most` people, from the smallest changes, and whether nobody else can have changed."""
    later = changes.c.generation.between(since.generation + 1, until.generation)
    newest_first = sa.select(changes.c.people).where(later).order_by(changes.c.generation.desc())
    lists = connection.scalars(newest_first).all()
    unbroken = len(lists) == until.generation - since.generation and None not in lists
    found: set[int] = set()
    for ids in sorted((msgspec.json.decode(t, type=list[int]) for t in lists if t), key=len):
        if len(found) + len(new := set(ids) - found) > most:
            return found, False
        found |= new
    return found, unbroken and position_at(connection, since.generation) == since
