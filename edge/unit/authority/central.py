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


class Link:
    """Two connections to each matcher, so that a person never queues behind an update."""

    def __init__(
        self, addresses: Address | Sequence[Address], keys: KeyPair, matcher_key: str
    ) -> None:
        self._bulk, self._bulk_lock = LinkClient(addresses, keys, matcher_key), threading.Lock()
        self._quick, self._quick_lock = LinkClient(addresses, keys, matcher_key), threading.Lock()
        self._reached = False  # the last exchange was answered
        self._greeting: tuple[Health | None, float] = None, 0.0  # the last, and when one is due
        self._closed = threading.Event()

    def exchange(self, question: Question, expected: type[AnswerT]) -> AnswerT:
        give_up_s = time.monotonic() + EXCHANGE_TIMEOUT_S
        with self._bulk_lock, suppress(CancelledError):
            while not self._closed.is_set():
                try:
                    answer = self._bulk.exchange(
                        question, expected, EXCHANGE_TIMEOUT_S, self._closed.is_set
                    )
                except LinkError as error:
                    if error.reason == "rate_limited" and time.monotonic() < give_up_s:
                        self._closed.wait(_LIMITED_S)
                        continue
                    if not isinstance(question, Write):  # which may only be the database's fault
                        self._reached = False
                    raise
                self._reached = True
                if isinstance(answer, Status) and answer.age_s > STALE_S:
                    self._bulk.prefer_another()
                return answer
        raise LinkError("link_closed", "the link to the matchers is closed")

    def ask(
        self, question: Ask | LookUp, expected: type[AnswerT], patience_s: float
    ) -> AnswerT | None:
        """While updates fail as well, it does not make the person wait."""
        give_up_s = time.monotonic() + patience_s
        if not (self._reached and patience_s > 0 and self._quick_lock.acquire(timeout=patience_s)):
            return None
        try:
            if self._closed.is_set():
                return None
            left_s = give_up_s - time.monotonic()
            return self._quick.exchange(question, expected, left_s, self._closed.is_set)
        except CancelledError:
            return None
        except LinkError as error:
            if error.reason == "unit_not_admitted":
                raise
            return None
        finally:
            self._quick_lock.release()

    def keep_ready(self, health: Health) -> None:
        """Every matcher hears how the unit is, and so keeps its connections open."""
        told, due_s = self._greeting
        if time.monotonic() < due_s and told and told.state == health.state:
            return
        self._greeting = health, time.monotonic() + GREETING_INTERVAL_S
        for client, lock in ((self._bulk, self._bulk_lock), (self._quick, self._quick_lock)):
            with lock:
                if not self._closed.is_set():
                    client.tell_all(Ping(health))

    def close(self) -> None:
        self._closed.set()
        with self._bulk_lock, self._quick_lock:
            self._bulk.close()
            self._quick.close()
