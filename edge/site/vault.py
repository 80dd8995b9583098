"""Encrypts and authenticates what a site or a unit keeps on disk, under its one data key."""

import hashlib
import os
from pathlib import Path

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

    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file
        secret = stored_secret(key_file)
        self._cipher = ChaCha20Poly1305(_derive(secret, b"encrypt"))
        self._hash = hashlib.blake2b(key=_derive(secret, b"authenticate"), digest_size=16)

    def encrypt(self, data: bytes, label: str) -> bytes:
        """`label` says what the data is, and only the same label decrypts it."""
        nonce = os.urandom(_NONCE_BYTES)
        return _VERSION + nonce + self._cipher.encrypt(nonce, data, _VERSION + label.encode())

    def decrypt(self, stored: bytes, label: str) -> bytes:
        version, nonce, body = stored[:1], stored[1 : 1 + _NONCE_BYTES], stored[1 + _NONCE_BYTES :]
        try:
            return self._cipher.decrypt(nonce, body, version + label.encode())
        except (InvalidTag, ValueError):
            raise UnreadableError(
                f"{label} is damaged, or was not encrypted with {self._key_file}"
            ) from None

    def digest(self, data: bytes) -> bytes:
        """16 bytes that nobody can compute without the key."""
        keyed = self._hash.copy()
        keyed.update(data)
        return keyed.digest()


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return hashlib.blake2b(purpose, key=secret, digest_size=32).digest()
