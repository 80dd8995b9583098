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


def changed_people(connection: sa.Connection, since: Position, until: Position) -> set[int] | None:
    """None if the feed does not lead from one to the other, so that anyone may have changed."""
    later = changes.c.generation.between(since.generation + 1, until.generation)
    lists = connection.scalars(sa.select(changes.c.people).where(later)).all()
    unbroken = len(lists) == until.generation - since.generation and None not in lists
    if not unbroken or position_at(connection, since.generation) != since:
        return None
    return {person for ids in lists for person in msgspec.json.decode(ids, type=list[int])}
