"""Arrays that grow, and the table of what stands for each person of a gallery."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from edge.matcher.metric import Embedded

Numbers = NDArray[np.intp]
"""Of people, or of rows."""

ABSENT = -1

_Value = TypeVar("_Value", bound=np.generic)


def with_room(array: NDArray[_Value], *shape: int, fill: int = 0) -> NDArray[_Value]:
    """The array, or a copy whose leading axes are at least this long. The original is wiped."""
    if all(wanted <= held for wanted, held in zip(shape, array.shape, strict=False)):
        return array
    length = len(array) if shape[0] <= len(array) else 2 * shape[0]
    rest = [*map(max, shape[1:], array.shape[1:]), *array.shape[len(shape) :]]
    grown = np.zeros((length, *rest), array.dtype)  # takes no memory until it is written
    if fill:
        grown.fill(fill)
    grown[tuple(map(slice, array.shape))] = array
    array.fill(0)
    return grown


class Table:
    """A person keeps their row until they are removed, and somebody else may then take it."""

    def __init__(self, expected: int) -> None:
        self.used = 0  # rows, those left free by a removal included
        self.people: Numbers = np.full(expected, ABSENT)  # by row
        self._rows: Numbers = np.full(1, ABSENT)  # by person; the last is always absent
        self._free: list[int] = []
        self._blocks: Embedded = {}

    def __len__(self) -> int:
        return self.used - len(self._free)

    def rows_of(self, people: Numbers | int) -> Numbers:
        return np.asarray(self._rows.take(people, mode="clip"))

    def live_rows(self) -> Numbers:
        return np.flatnonzero(self.people != ABSENT)

    def take(self, rows: Numbers | slice) -> Embedded:
        if isinstance(rows, slice):
            return {name: block[rows] for name, block in self._blocks.items()}
        return {name: block.take(rows, axis=0) for name, block in self._blocks.items()}

    def add(self, people: Numbers, embedded: Embedded) -> Numbers:
        """Returns their rows."""
        reused = [self._free.pop() for _ in range(min(len(people), len(self._free)))]
        start, self.used = self.used, self.used + len(people) - len(reused)
        rows = np.array([*reused, *range(start, self.used)])
        self.people = with_room(self.people, self.used, fill=ABSENT)
        self._rows = with_room(self._rows, people.max() + 2, fill=ABSENT)
        self.people[rows], self._rows[people] = people, rows
        for name, values in embedded.items():
            if name not in self._blocks:
                self._blocks[name] = np.zeros((len(self.people), *values.shape[1:]), values.dtype)
            # Spans differ in their number of axes, and the shorter ones end in zeros.
            block = self._blocks[name] = with_room(self._blocks[name], self.used, values.shape[1])
            block[rows, : values.shape[1]] = values
        return rows

    def remove(self, row: int) -> None:
        for block in self._blocks.values():
            block[row] = 0
        self._rows[self.people[row]] = ABSENT
        self.people[row] = ABSENT
        self._free.append(row)


def evenly(rows: Numbers, most: int) -> Numbers:
    """A sample from all along `rows`."""
    return rows[:: max(-(-len(rows) // most), 1)].copy()
