"""The log as text: the times that operators type, and the files that they export."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import islice

import msgspec

from edge.site.log.reading import Entry
from edge.site.spelling import parse_date
from hal.errors import StridegateError
from tools.output import printable

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a file in the machine's own code page

_ENTRIES_A_PIECE = 1000
# Where a cell may begin, also for a spreadsheet that splits at ";", before the sign of a formula.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-+=@\uff0b\uff0d\uff1d\uff20])')


def parse_span(text: str, zone: tzinfo) -> tuple[datetime, datetime]:
    """The start and the end of the day or the second that is named."""
    try:
        if ":" not in text:
            start = datetime.combine(parse_date(text), time(), zone)
            return start, start + timedelta(days=1)
        start = datetime.fromisoformat(text.strip())
        start = start if start.tzinfo else start.replace(tzinfo=zone)
        return start, start + timedelta(seconds=1)
    except (ValueError, OverflowError):
        raise StridegateError(f"{text!r} is not a time, such as 2027-03-31T08:00") from None


def as_json_lines(entries: Iterator[Entry]) -> Iterator[str]:
    while piece := list(islice(entries, _ENTRIES_A_PIECE)):
        yield msgspec.json.Encoder().encode_lines(piece).decode()


def as_csv(entries: Iterator[Entry]) -> Iterator[str]:
    yield _rows([Entry.__struct_fields__])
    while piece := list(islice(entries, _ENTRIES_A_PIECE)):
        yield _rows(map(_cell, msgspec.structs.astuple(entry)) for entry in piece)


def _rows(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _inert(value)
    return value.isoformat() if isinstance(value, datetime) else value


@lru_cache(maxsize=10_000)
def _inert(text: str) -> str:
    """An apostrophe before whatever a spreadsheet could take for the start of a formula."""
    return _FORMULA.sub("'", printable(text))
