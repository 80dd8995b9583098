"""Encrypts and authenticates what a site or a unit keeps on disk."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from edge.link.keys import stored_secret
from edge.site.errors import SiteError

_VERSION = b"\x01"
_NONCE_BYTES = 12
OVERHEAD_BYTES = len(_VERSION) + _NONCE_BYTES + 16


class UnreadableError(SiteError):
    """Encrypted data that was altered, or made with another key."""


class Vault:
    """ChaCha20-Poly1305, which is quick on boards that have no AES instructions."""

    def __init__(self, key_file: Path | None = None) -> None:
        """With the key in that file, which is made if there is none; or else see `use`."""
        self._keys_name = key_file or "the site's keys"
        if key_file:
            secret = stored_secret(key_file)
            self.use([secret], secret)

    def use(self, encrypting: Sequence[bytes], authenticating: bytes) -> Self:
        """The first of `encrypting` encrypts, and any of them decrypts."""
        self._ciphers = [ChaCha20Poly1305(_derive(key, b"encrypt")) for key in encrypting]
        self._hash = hashlib.blake2b(key=_derive(authenticating, b"authenticate"), digest_size=16)
        return self

    def encrypt(self, data: bytes, label: str) -> bytes:
        """`label` says what the data is, and only the same label decrypts it."""
        nonce = os.urandom(_NONCE_BYTES)
        return _VERSION + nonce + self._ciphers[0].encrypt(nonce, data, _VERSION + label.encode())

    def decrypt(self, stored: bytes, label: str) -> bytes:
        version, nonce, body = stored[:1], stored[1 : 1 + _NONCE_BYTES], stored[1 + _NONCE_BYTES :]
        for cipher in self._ciphers:
            try:
                return cipher.decrypt(nonce, body, version + label.encode())
            except (InvalidTag, ValueError):
                continue
        raise UnreadableError(f"{label} is damaged, or was not encrypted with {self._keys_name}")

    def digest(self, data: bytes) -> bytes:
        """16 bytes that nobody can compute without the key."""
        keyed = self._hash.copy()
        keyed.update(data)
        return keyed.digest()


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return hashlib.blake2b(purpose, key=secret, digest_size=32).digest()
