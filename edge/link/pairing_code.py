"""The code that pairs a unit: the matcher's public key, and a seed for a key that works once."""

import base64
import hashlib
import os
import re
from dataclasses import dataclass, field
from typing import Self

from edge.link.keys import KeyPair
from hal.errors import StridegateError

_VERSION = b"\x01"
_KEY_BYTES, _SEED_BYTES, _CHECK_BYTES = 32, 15, 2  # with the version, 80 characters of base 32
_LOOK_ALIKES = str.maketrans("018", "OIB")  # base 32 has none of these digits


class BadCodeError(StridegateError, ValueError):
    """Text that is not a pairing code."""


@dataclass(frozen=True)
class PairingCode:
    matcher_key: str
    seed: bytes = field(repr=False, default_factory=lambda: os.urandom(_SEED_BYTES))

    @classmethod
    def parse(cls, text: str) -> Self:
        letters = re.sub(r"[\s-]", "", text).upper().translate(_LOOK_ALIKES)
        if re.fullmatch("[A-Z2-7]{80}", letters):
            body = base64.b32decode(letters)[len(_VERSION) : -_CHECK_BYTES]
            code = cls(body[:_KEY_BYTES].hex(), body[_KEY_BYTES:])
            if code.text().replace("-", "") == letters:
                return code
        raise BadCodeError("the pairing code is mistyped or cut short")

    def text(self) -> str:
        body = _VERSION + bytes.fromhex(self.matcher_key) + self.seed
        letters = base64.b32encode(body + hashlib.sha256(body).digest()[:_CHECK_BYTES]).decode()
        return "-".join(re.findall(".{8}", letters))

    def keys(self) -> KeyPair:
        """The site stores only the public one, so its database cannot give the code away."""
        return KeyPair.of_secret(hashlib.sha256(b"stridegate pairing" + self.seed).digest())
