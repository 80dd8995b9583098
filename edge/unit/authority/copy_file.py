"""A central unit's encrypted copy of its door's parcels."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from edge.site.parcels import DoorParcels, digest_of
from edge.site.vault import Vault
from edge.unit.authority.timekeeping import Mark
from hal.errors import StridegateError

_HEAD = b"head"

log = logging.getLogger(__name__)


class _Head(msgspec.Struct):
    index: bytes
    mark: Mark


class CopyFile:
    """A copy that cannot be read or kept current is removed: the site has the original."""

    def __init__(self, path: Path, vault: Vault, matcher_key: str) -> None:
        self._path = path
        self._vault = vault
        self._label = f"the copy, format 1, from the matcher {matcher_key}"

    def load(self) -> tuple[DoorParcels, Mark] | None:
        if not self._path.exists():
            return None
        try:
            with closing(self._connect()) as connection:
                rows = connection.execute("SELECT name, data FROM parcels")
                held = {name: self._vault.decrypt(data, self._label) for name, data in rows}
            head = msgspec.msgpack.decode(held.pop(_HEAD), type=_Head)
            parcels = {digest_of(parcel): parcel for parcel in held.values()}
            return DoorParcels(head.index, parcels).trimmed(), head.mark
        except (
            sqlite3.Error,
            OSError,
            KeyError,
            TypeError,
            msgspec.DecodeError,
            StridegateError,
        ) as error:
            log.warning("%s: cannot be used, and is removed: %r", self._path, error)
            self.remove()
            return None

    def save(self, door: DoorParcels, mark: Mark, scrub: bool = False) -> bool:
        """Writes only what changed. `scrub` also rewrites the file, to leave no erased byte."""
        head = msgspec.msgpack.encode(_Head(door.index, mark))
        try:
            with closing(self._connect()) as connection:
                with connection:
                    held = {name for (name,) in connection.execute("SELECT name FROM parcels")}
                    wanted = {self._vault.digest(d): parcel for d, parcel in door.parcels.items()}
                    gone = [(name,) for name in held - wanted.keys()]
                    connection.executemany("DELETE FROM parcels WHERE name = ?", gone)
                    new = {name: wanted[name] for name in wanted.keys() - held} | {_HEAD: head}
                    connection.executemany(
                        "INSERT INTO parcels VALUES (?, ?)",
                        ((n, self._vault.encrypt(data, self._label)) for n, data in new.items()),
                    )
                if scrub:
                    connection.execute("VACUUM")
        except (sqlite3.Error, OSError) as error:
            log.warning("%s: cannot be written, and is removed: %s", self._path, error)
            self.remove()
            return False
        return True

    def remove(self) -> None:
        for path in (self._path, Path(f"{self._path}-journal")):
            path.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        self._path.touch(0o600)
        connection = sqlite3.connect(self._path)
        try:
            connection.executescript(
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA synchronous = EXTRA;"
                "CREATE TABLE IF NOT EXISTS parcels (name BLOB PRIMARY KEY, data BLOB NOT NULL)"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection
