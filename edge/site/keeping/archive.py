"""The backup file.

A line of text names the format's version and the key. The rest is one Cobblestone-256 stream (C2SP
chunked encryption), which authenticates that line too. In it are frames: four bytes of length, then
MessagePack compressed with Zstandard. The first frame is the Heading, and each other one a Batch.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
import zstandard
from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag

from edge.link.keys import stored_secret
from edge.site.keyring import Keyring
from edge.site.schema import SCHEMA_REVISION
from hal.errors import InputError

VERSION = 1

_FIRST_LINE = re.compile(rb"Stridegate backup (\d+) key ([0-9a-f]{16})\n")
_READ_BYTES = 1 << 20
_NEWER = "made by a newer Stridegate; upgrade to restore it"


class Heading(msgspec.Struct, frozen=True):
    schema: str
    made_at: int
    last_entry: int  # of the log
    keyring: Keyring


class Batch(msgspec.Struct, frozen=True):
    """A table comes after those that it refers to."""

    table: str
    columns: list[str]
    rows: list[tuple[Any, ...]]


def key_id(key_file: Path) -> str:
    return hashlib.blake2b(b"key id", key=stored_secret(key_file), digest_size=8).hexdigest()


def write(file: IO[bytes], key_file: Path, heading: Heading, batches: Iterable[Batch]) -> None:
    line = f"Stridegate backup {VERSION} key {key_id(key_file)}\n".encode()
    encryptor = Cobblestone256Encryptor(stored_secret(key_file), line)
    compressor = zstandard.ZstdCompressor(level=1)

    def put(value: Heading | Batch) -> None:
        frame = compressor.compress(msgspec.msgpack.encode(value))
        file.write(encryptor.update(len(frame).to_bytes(4) + frame))

    file.write(line)
    put(heading)
    for batch in batches:
        put(batch)
    file.write(encryptor.finalize())


def read(path: Path, key_files: Iterable[Path]) -> tuple[Heading, Iterator[Batch]]:
    """What it gives is authentic, but the file is known to be whole only after the last batch."""
    frames = _frames(path, key_files)
    heading = msgspec.msgpack.decode(next(frames), type=Heading)
    if heading.schema > SCHEMA_REVISION:
        raise InputError(path, _NEWER)
    return heading, (msgspec.msgpack.decode(frame, type=Batch) for frame in frames)


def _frames(path: Path, key_files: Iterable[Path]) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            decryptor = _decryptor(path, file.readline(100), key_files)
            held, ended = bytearray(), False
            while not ended:
                ended = not (data := file.read(_READ_BYTES))
                held += decryptor.finalize() if ended else decryptor.update(data)
                while len(held) >= (end := 4 + int.from_bytes(held[:4])):
                    yield zstandard.decompress(held[4:end])
                    del held[:end]
    except OSError as error:
        raise InputError(path, f"cannot read: {error.strerror}") from error
    except InvalidTag:
        raise InputError(path, "the backup was cut short or altered") from None


def _decryptor(path: Path, line: bytes, key_files: Iterable[Path]) -> Cobblestone256Decryptor:
    if not (found := _FIRST_LINE.fullmatch(line)):
        raise InputError(path, "not a Stridegate backup")
    if int(found[1]) > VERSION:
        raise InputError(path, _NEWER)
    wanted = found[2].decode()
    for key_file in key_files:
        if key_id(key_file) == wanted:
            return Cobblestone256Decryptor(stored_secret(key_file), line)
    raise InputError(path, f"needs the backup key {wanted}; name its file with --key")
