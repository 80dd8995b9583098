"""Decides which rows of a list are enrolled, and which people are calibrated on together."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from tools.lists import Clip, Row


def with_roles(rows: Sequence[Row], bad_row: Callable[[str], None]) -> list[Row]:
    """In a list without roles, the first half of each person's rows, rounded up, is enrolled."""
    if any(row.role for row in rows):
        for row in rows:
            if not row.role:
                bad_row(f"{row.place}the role is empty, though other rows have one")
        return [row for row in rows if row.role]
    by_person: dict[str, dict[Clip, Row]] = defaultdict(dict)
    for row in rows:  # a repeated row must not be probed against itself
        by_person[row.person].setdefault(row.clip.identity(), row)
    return [
        row._replace(role="enroll" if index < len(own) / 2 else "probe")
        for own in by_person.values()
        for index, row in enumerate(own.values())
    ]


def split_people(people: Collection[str], enrolled: Collection[str], folds: int) -> list[set[str]]:
    """Deals out the enrolled, then the strangers, by name, so that row order does not matter."""
    ordered = sorted(people, key=lambda person: (person not in enrolled, person))
    return [set(ordered[fold::folds]) for fold in range(folds)]
