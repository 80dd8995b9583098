"""The keys that a site works with. They lie in its database, encrypted under its data key."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
import sqlalchemy as sa

from edge.link.keys import stored_secret, sync_folder
from edge.site.errors import SiteError
from edge.site.folder import SiteFolder
from edge.site.schema import site_state
from edge.site.vault import UnreadableError, Vault
from hal.errors import InputError

_LABEL = "the site's keyring"
_STATE = sa.select(*site_state.c["keyring", "moved_to"])


class MovedError(SiteError):
    """The database held a site that is now elsewhere."""


class Keyring(msgspec.Struct, frozen=True):
    serial: int  # rises with each change
    encrypting: tuple[bytes, ...]  # the first is in use; a second remains until a rotation ends
    authenticating: bytes  # for the site's whole life, or noted heads of the log would be void
    matcher: bytes  # the secret key that every matcher of the site shows to units

    def vault(self) -> Vault:
        return Vault().use(self.encrypting, self.authenticating)


def new_keyring(folder: SiteFolder) -> Keyring:
    return Keyring(1, (os.urandom(32),), os.urandom(32), stored_secret(folder.matcher_key))


def wrapped(ring: Keyring, key_file: Path) -> bytes:
    """Makes the key file if there is none."""
    return Vault(key_file).encrypt(msgspec.msgpack.encode(ring), _LABEL)


class SiteVault(Vault):
    """Follows the database's keyring, so that no process goes on writing under a retired key."""

    def __init__(self, folder: SiteFolder, database_name: str) -> None:
        super().__init__()
        self._folder = folder
        self._database_name = database_name
        self._lock = threading.Lock()
        self._seen: dict[bytes, Keyring] = {}

    def ring(self, connection: sa.Connection) -> Keyring:
        """As this transaction sees it. The vault is then fit for use in that transaction."""
        stored, moved_to = connection.execute(_STATE).one()
        if moved_to:
            raise MovedError(
                f"{self._database_name}: the site has moved to {moved_to}; restart, and on other "
                "machines first run `stridegate site connect`"
            )
        if stored is None:
            raise SiteError(f"{self._database_name}: the site's keyring is missing")
        with self._lock:
            if stored not in self._seen:
                self._seen[stored] = self._unwrap(stored)
                # Transactions that began earlier still read what the earlier keys encrypted.
                rings = sorted(self._seen.values(), key=lambda ring: -ring.serial)
                keys = dict.fromkeys(key for ring in rings for key in ring.encrypting)
                self.use(tuple(keys), rings[0].authenticating)
            return self._seen[stored]

    def _unwrap(self, stored: bytes) -> Keyring:
        current, following = self._folder.data_key, self._folder.next_data_key
        for key_file in filter(Path.exists, (following, current)):
            with suppress(UnreadableError):
                ring = Vault(key_file).decrypt(stored, _LABEL)
                if key_file == following:
                    with suppress(OSError):  # another process was first, or it is read-only
                        following.replace(current)
                        sync_folder(current.parent)
                return msgspec.msgpack.decode(ring, type=Keyring)
        advice = "copy it from a machine of the site, or set STRIDEGATE_DATA_KEY"
        if not current.exists():
            raise InputError(current, f"the site's data key is missing; {advice}")
        raise InputError(current, f"not the data key of {self._database_name}; {advice}")
