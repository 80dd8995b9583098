"""Units in one process, each with the real link and sync, and people who arrive at random."""

import itertools
import math
import random
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.access.events import DoorEvent
from edge.link.messages import Ask, Outcome
from edge.link.sockets import Address
from edge.query import Query
from edge.site.space import Reserve
from edge.site.vault import Vault
from edge.unit.authority.central import Link
from edge.unit.authority.event_queue import EventQueue
from edge.unit.authority.follower import DEFAULT_MAX_AGE_S, Follower
from edge.unit.authority.replica import Replica
from tools.bench.estate_site import Post
from tools.bench.synthetic_faces import SyntheticFaces

LOST_AFTER_S = 3.0
_ASKS_AN_EVENT = 100
_ASKERS = 16  # threads; waiting for one counts as latency
_PROBES = 101  # that each unit shows in turn


class Sample(NamedTuple):
    due_s: float
    latency_s: float  # from when it was due, however late it was sent; infinite if lost
    right: bool | None  # whether it was the probe's owner who was named, if anybody


class LoadedUnit:
    """Every question goes to a matcher: unlike a door, it never decides from its copy."""

    def __init__(
        self,
        post: Post,
        matchers: Sequence[Address],
        matcher_key: str,
        faces: SyntheticFaces,
        folder: Path,
    ) -> None:
        self.samples: list[Sample] = []
        rng = np.random.default_rng(int(post.keys.public, 16))
        owners = rng.integers(post.people.start, post.people.stop, _PROBES).tolist()
        self._visits = [(faces.name(n), Ask(Query((faces.probe(n),)))) for n in owners]
        self._link = Link(matchers, post.keys, matcher_key)
        queue = EventQueue(folder / post.keys.public, Vault(folder / "units.key"), 100)
        replica = Replica(None, DEFAULT_MAX_AGE_S)
        self.authority = Follower(self._link, replica, queue, Reserve(folder / "no.reserve"))
        self.authority.start(in_step=True)

    def ask(self, due_s: float, turn: int, disk: Executor) -> None:
        owner, question = self._visits[turn % _PROBES]
        outcome = self._link.ask(question, Outcome, due_s + LOST_AFTER_S - time.monotonic())
        latency_s = time.monotonic() - due_s if outcome else math.inf
        right = outcome.person == owner if outcome and outcome.person else None
        self.samples.append(Sample(due_s, latency_s, right))
        if turn % _ASKS_AN_EVENT == 0:
            disk.submit(self.authority.record, DoorEvent("granted", "face", owner))


@contextmanager
def arrivals(units: Sequence[LoadedUnit], rate_hz: float) -> Iterator[None]:
    """A Poisson stream, whose times never depend on the answers. All that fall due are asked."""
    chance, lock, turns = random.Random(0), threading.Lock(), itertools.count()
    disk = ThreadPoolExecutor(1)  # real units do not share one
    next_s, until_s = time.monotonic(), math.inf

    def ask() -> None:
        nonlocal next_s
        while True:
            with lock:
                next_s = due_s = next_s + chance.expovariate(rate_hz)
                unit, turn = chance.choice(units), next(turns)
            if due_s >= until_s:
                return
            if (early_s := due_s - time.monotonic()) > 0:
                time.sleep(early_s)
            unit.ask(due_s, turn, disk)

    threads = [threading.Thread(target=ask) for _ in range(_ASKERS)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        until_s = time.monotonic()
        for thread in threads:
            thread.join()
        disk.shutdown()
