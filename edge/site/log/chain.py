"""How entries are chained.

An entry's digest covers its own facts and the digest before it. Its seal covers that digest, the
name and the card, so an erasure replaces seals and leaves the chain as it was. Both are keyed.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from edge.site.schema import log, logged_cards, people, site_state
from edge.site.vault import UnreadableError, Vault

CHAINED = ("number", "recorded_at", "time", "kind", "reason", "door", "source", "detail")

# The chained columns, then what the seal covers, then the digest and the seal.
ENTRIES = sa.select(
    *log.c[CHAINED], log.c.erased, people.c.name, logged_cards.c.card, log.c.digest, log.c.seal
).select_from(
    log.outerjoin(people, people.c.id == log.c.person_id).outerjoin(
        logged_cards, logged_cards.c.id == log.c.card_id
    )
)

_ENDS = "the record of the log's ends"
_encode = msgspec.msgpack.encode


class Ends(msgspec.Struct):
    """Kept encrypted beside the log, so that neither end can be cut off unnoticed."""

    dropped: int = 0  # the number of the last entry that retention removed
    dropped_digest: bytes = b""
    last: int = 0
    last_digest: bytes = b""
    lost_at: int | None = None  # the entry after which this record was found damaged


class Chain:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def digest(self, previous: bytes, facts: Sequence[object]) -> bytes:
        return self._vault.digest(_encode(("entry", previous, facts)))

    def seal(self, digest: bytes, erased: bool, name: str | None, card: str | None) -> bytes:
        return self._vault.digest(_encode(("seal", digest, erased, name, card)))

    def is_sealed(self, row: Sequence[Any]) -> bool:
        erased, name, card, digest, seal = row[len(CHAINED) :]
        return bool(seal == self.seal(digest, erased, name, card))

    def ends(self, connection: sa.Connection) -> Ends:
        """Damage is remembered for good, and does not stop the doors from logging."""
        stored = connection.scalar(sa.select(site_state.c.log_ends))
        try:
            return msgspec.msgpack.decode(self._vault.decrypt(stored or b"", _ENDS), type=Ends)
        except UnreadableError:
            return Ends(lost_at=last_number(connection))

    def save(self, connection: sa.Connection, ends: Ends) -> None:
        stored = self._vault.encrypt(_encode(ends), _ENDS)
        connection.execute(site_state.update().values(log_ends=stored))


def last_number(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(log.c.number))) or 0
