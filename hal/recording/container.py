"""Reads an MCAP file with every checksum verified and every size bounded first."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import cv2
import msgspec
import zstandard
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Chunk, McapRecord
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from mcap.writer import MCAP0_MAGIC

from hal.errors import InputError
from hal.recording.messages import MAX_CHUNK_BYTES, MAX_FILE_BYTES

DAMAGE = (
    McapError,
    ValueError,
    struct.error,
    zstandard.ZstdError,
    cv2.error,
    msgspec.DecodeError,
    RecursionError,
    MemoryError,  # this and the next come from a length field that asks for too much
    OverflowError,
)
"""What the libraries raise on a damaged file."""

_ENDING = struct.Struct("<9xQ8xI8s")  # the footer's summary offset and checksum, and the magic
_UNSUMMED_BYTES = 12
_MAX_SUMMARY_BYTES = 8 << 20  # the index of a file at the size limit takes under half of this


@contextmanager
def opened(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Within this, damage and failed reads become InputError."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise InputError(path, "it is not a file")
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise InputError(path, "it is not an MCAP recording" if size else "it is empty")
            if size > MAX_FILE_BYTES + 2 * MAX_CHUNK_BYTES:
                raise InputError(path, f"it is past the limit of {MAX_FILE_BYTES >> 30} GiB")
            yield file
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except DAMAGE as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(path, f"the recording is damaged: {cause}") from error


def read_summary(path: str | PathLike[str]) -> Summary:
    """The index at the end, which only a recording that was closed has."""
    with opened(path) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _ENDING.size))
        start, checksum, magic = _ENDING.unpack(file.read().ljust(_ENDING.size))
        if magic != MCAP0_MAGIC:
            raise InputError(
                path,
                "the recording was cut short, or is still being written; "
                "`stridegate record NEW.mcap --salvage FILE` copies what is whole",
            )
        if not 0 < size - start <= _MAX_SUMMARY_BYTES:
            raise ValueError("its index is missing or too large")
        file.seek(start)
        if checksum and zlib.crc32(file.read()[:-_UNSUMMED_BYTES]) != checksum:
            raise ValueError("its index fails its checksum")
        file.seek(0)
        summary = SeekingReader(file, record_size_limit=_MAX_SUMMARY_BYTES).get_summary()
        if summary is None:
            raise ValueError("its index is missing")
        return summary


def chunks(file: BinaryIO) -> Iterator[Chunk]:
    """From the file's position onwards."""
    reader = StreamReader(
        file, skip_magic=True, emit_chunks=True, record_size_limit=MAX_CHUNK_BYTES
    )
    return (record for record in reader.records if isinstance(record, Chunk))


def chunk_at(file: BinaryIO, offset: int) -> Chunk:
    """Looks at the record's type first: `chunks` would pass over a damaged one to the next."""
    file.seek(offset)
    if file.read(1) != bytes([Opcode.CHUNK]):
        raise ValueError("a chunk is not where the index says")
    file.seek(offset)
    return next(chunks(file))


def unpack(chunk: Chunk) -> list[McapRecord]:
    if chunk.compression != "zstd":
        raise ValueError("a chunk is not compressed with zstd")
    # Where the compressed data states its own size, zstandard allocates that and no limit applies.
    if max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data)) > MAX_CHUNK_BYTES:
        raise ValueError(f"a chunk is past the limit of {MAX_CHUNK_BYTES >> 20} MiB")
    return breakup_chunk(chunk, validate_crc=True)
