"""What a matcher has seen on its link since it started. Copy a mapping before iterating over it."""

from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from edge.link.messages import Health

LATENCY_BOUNDS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)


class Contact(NamedTuple):
    time_s: float  # Unix time
    address: str
    health: Health | None  # the latest that the unit told


class Traffic:
    """The link's thread writes it, and any may read it."""

    def __init__(self) -> None:
        self.answered: Counter[str] = Counter()  # by the question's type
        self.refused: Counter[str] = Counter()  # by reason
        self.decisions: Counter[str] = Counter()
        self.contacts: dict[str, Contact] = {}  # by the unit's name
        self.connections = 0
        # Of questions about a person, from reading to replying. The counts are not cumulative,
        # and the last is of those above every bound.
        self.latency_counts = [0] * (len(LATENCY_BOUNDS_S) + 1)
        self.latency_sum_s = 0.0

    def decided(self, decision: str, latency_s: float) -> None:
        self.decisions[decision] += 1
        self.latency_counts[bisect_left(LATENCY_BOUNDS_S, latency_s)] += 1
        self.latency_sum_s += latency_s
