"""The Authority of a unit whose site is kept by matchers elsewhere. Loads no database layer."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from edge.link.client import CancelledError, LinkClient
from edge.link.keys import KeyPair
from edge.link.messages import (
    STALE_S,
    AnswerT,
    Ask,
    Health,
    LinkError,
    LookUp,
    Ping,
    Question,
    Status,
    Write,
)
from edge.link.sockets import Address
from edge.site.folder import SiteFolder
from edge.site.space import Reserve
from edge.site.vault import Vault
from edge.unit.authority import Authority
from edge.unit.authority.copy_file import CopyFile
from edge.unit.authority.event_queue import DEFAULT_CAPACITY, EventQueue
from edge.unit.authority.follower import DEFAULT_MAX_AGE_S, Follower
from edge.unit.authority.replica import Replica

GREETING_INTERVAL_S = 5.0
_LIMITED_S = 0.1  # the pause after a matcher has said that the unit asks too much
EXCHANGE_TIMEOUT_S = 3.0


def central_authority(
    folder: SiteFolder,
    addresses: Address | Sequence[Address],
    matcher_key: str,
    max_age_s: float = DEFAULT_MAX_AGE_S,
    queue_events: int = DEFAULT_CAPACITY,
) -> Authority:
    """Starts from the copy on disk, without waiting for the link."""
    vault = Vault(folder.unit_data_key)
    queue = EventQueue(folder.unit_queue, vault, queue_events)
    replica = Replica(CopyFile(folder.unit_copy, vault, matcher_key), max_age_s)
    line = Link(addresses, folder.unit_keys(), matcher_key)
    follower = Follower(line, replica, queue, Reserve(folder.log_reserve))
    follower.start(in_step=False)
    return follower


class _Lane:
    """A connection to each matcher, which threads take in turn."""

    def __init__(self, client: LinkClient, closed: threading.Event) -> None:
        self.client = client
        self.lock = threading.Lock()
        self._closed = closed

    def exchange(self, question: Question, expected: type[AnswerT], timeout_s: float) -> AnswerT:
        give_up_s = time.monotonic() + timeout_s
        if not self.lock.acquire(timeout=max(0.0, timeout_s)):
            raise LinkError("matcher_timeout", "the link to the matchers is busy")
        try:
            with suppress(CancelledError):
                if not self._closed.is_set():
                    left_s = give_up_s - time.monotonic()
                    return self.client.exchange(question, expected, left_s, self._closed.is_set)
            raise LinkError("link_closed", "the link to the matchers is closed")
        finally:
            self.lock.release()


class Link:
    """Three lanes, so that a person never waits for an update, nor an update for the database."""

    def __init__(
        self, addresses: Address | Sequence[Address], keys: KeyPair, matcher_key: str
    ) -> None:
        self._closed = threading.Event()
        self._lanes = [
            _Lane(LinkClient(addresses, keys, matcher_key), self._closed) for _ in range(3)
        ]
        self._people, self._updates, self._writes = self._lanes
        self._reached = False  # the last request for an update was answered
        self._greeting: tuple[str, float] = "", 0.0  # the state last told, and when one is due

    def exchange(self, question: Question, expected: type[AnswerT]) -> AnswerT:
        if isinstance(question, Write):
            return self._insist(self._writes, question, expected)
        try:
            answer = self._insist(self._updates, question, expected)
        except LinkError:
            self._reached = False
            raise
        self._reached = True
        if isinstance(answer, Status) and answer.age_s > STALE_S:
            self._updates.client.prefer_another()
        return answer

    def ask(
        self, question: Ask | LookUp, expected: type[AnswerT], patience_s: float
    ) -> AnswerT | None:
        """While updates fail as well, it does not make the person wait."""
        try:
            return self._people.exchange(question, expected, patience_s) if self._reached else None
        except LinkError as error:
            if error.reason == "unit_not_admitted":
                raise
            return None

    def keep_ready(self, health: Health) -> None:
        """Every matcher hears how the unit is, and so keeps its connections open."""
        state, due_s = self._greeting
        if time.monotonic() < due_s and state == health.state:
            return
        self._greeting = health.state, time.monotonic() + GREETING_INTERVAL_S
        for lane in self._lanes:
            if lane.lock.acquire(blocking=False):
                try:
                    if not self._closed.is_set():
                        lane.client.tell_all(Ping(health))
                finally:
                    lane.lock.release()

    def close(self) -> None:
        self._closed.set()
        for lane in self._lanes:
            with lane.lock:
                lane.client.close()

    def _insist(self, lane: _Lane, question: Question, expected: type[AnswerT]) -> AnswerT:
        give_up_s = time.monotonic() + EXCHANGE_TIMEOUT_S
        while True:
            try:
                return lane.exchange(question, expected, EXCHANGE_TIMEOUT_S)
            except LinkError as error:
                if error.reason != "rate_limited" or time.monotonic() >= give_up_s:
                    raise
            self._closed.wait(_LIMITED_S)
