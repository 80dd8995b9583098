"""The names of people and units: how they are tidied, and when two are the same."""

import hashlib
import unicodedata

from edge.site.errors import SiteError

MAX_NAME_CHARACTERS = 200

# Direction overrides and isolates would reorder the rest of any line that shows the name.
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def tidy_name(text: str) -> str:
    """The name as stored and shown: composed (NFC), with single spaces between its words."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > MAX_NAME_CHARACTERS:
        raise SiteError(f"the name is longer than {MAX_NAME_CHARACTERS} characters")
    if not name_key(name):
        raise SiteError("the name is empty")
    for character in name:
        if (
            unicodedata.category(character) in ("Cc", "Cs")
            or unicodedata.bidirectional(character) in _REORDERING
        ):
            raise SiteError(f"the name {name!r} holds a control character or is not UTF-8")
    return name


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, width or invisible characters.

    Lower case rather than case folding, which would make one person of Weiß and Weiss.
    """
    visible = "".join(c for c in name if unicodedata.category(c) not in ("Cf", "Cs"))
    return " ".join(unicodedata.normalize("NFKC", visible).lower().split())


def name_digest(name: str) -> bytes:
    """Stands for a name where there is room for only a few bytes."""
    return hashlib.blake2b(name_key(name).encode(), digest_size=16).digest()
