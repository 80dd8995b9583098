"""Some of a matcher's people, such as those of one door."""

from collections.abc import Mapping

import numpy as np

from edge.matcher.gallery import Gallery
from edge.matcher.scope import Scope, scope_of
from edge.matcher.table import ABSENT, Numbers, with_room


class Selection:
    """Made by `Matcher.select`, changed through the matcher, and good for that matcher alone.

    It holds about a byte for each of the matcher's people, and no name and no vector.
    """

    def __init__(self, galleries: Mapping[str, Gallery], people: Numbers) -> None:
        self.galleries = galleries
        self._members = np.zeros(people.max(initial=0) + 1, bool)
        self._members[people] = True
        self._scopes: dict[str, Scope] = {}
        self._counts: dict[frozenset[str], int] = {}

    def __contains__(self, person: int) -> bool:
        return person < len(self._members) and bool(self._members[person])

    def scope(self, extractor: str) -> Scope:
        if extractor not in self._scopes:
            self._scopes[extractor] = scope_of(self.galleries[extractor], self._members)
        return self._scopes[extractor]

    def count(self, extractors: frozenset[str]) -> int:
        """How many are enrolled with any of these."""
        if extractors not in self._counts:
            self._counts[extractors] = self._enrolled(np.flatnonzero(self._members), extractors)
        return self._counts[extractors]

    def set(self, person: int, member: bool) -> None:
        """A person's templates may change only while they are not a member."""
        if (person in self) == member:
            return
        self._members = with_room(self._members, person + 1)
        self._members[person] = member
        change = 1 if member else -1
        for extractor, scope in list(self._scopes.items()):
            row = scope.gallery.row_of(person)
            if row is not None and not scope.follow(row, change):
                del self._scopes[extractor]
        for extractors in self._counts:
            self._counts[extractors] += change * self._enrolled(person, extractors)

    def _enrolled(self, people: Numbers | int, extractors: frozenset[str]) -> int:
        rows = [self.galleries[extractor].table.rows_of(people) for extractor in extractors]
        return int(np.count_nonzero(np.maximum.reduce(rows) != ABSENT))
