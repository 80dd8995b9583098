"""Reads the small text files that people write by hand or save from a spreadsheet."""

import codecs
from pathlib import Path

from hal.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8, or UTF-16 with its byte-order mark. Any other encoding would be a guess."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    if len(data) > max_bytes:
        raise InputError(path, f"larger than the limit of {max_bytes:,} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(path, f"line {line} is not UTF-8 text; save the file as UTF-8") from error
