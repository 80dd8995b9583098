"""The Authority of a unit whose site is kept by a matcher elsewhere. Loads no database layer."""

import threading
import time
from contextlib import suppress

from edge.link.client import CancelledError, LinkClient
from edge.link.keys import KeyPair
from edge.link.messages import MAX_TEMPLATES, AnswerT, Ask, LinkError, Outcome, Question
from edge.link.sockets import Address
from edge.query import Query
from edge.site.folder import SiteFolder
from edge.site.space import Reserve
from edge.site.vault import Vault
from edge.unit.authority import Authority
from edge.unit.authority.copy_file import CopyFile
from edge.unit.authority.event_queue import DEFAULT_CAPACITY, EventQueue
from edge.unit.authority.follower import DEFAULT_MAX_AGE_S, Follower
from edge.unit.authority.replica import Replica

ASK_PATIENCE_S = 0.03  # then the unit decides for itself, until the matcher answers a ping
EXCHANGE_TIMEOUT_S = 3.0


def central_authority(
    folder: SiteFolder,
    address: Address,
    matcher_key: str,
    max_age_s: float = DEFAULT_MAX_AGE_S,
    queue_events: int = DEFAULT_CAPACITY,
) -> Authority:
    """Starts from the copy on disk, without waiting for the link."""
    vault = Vault(folder.data_key)
    queue = EventQueue(folder.unit_queue, vault, queue_events)
    replica = Replica(CopyFile(folder.unit_copy, vault, matcher_key), max_age_s)
    line = _Link(address, folder.unit_keys(), matcher_key)
    follower = Follower(line, replica, queue, Reserve(folder.log_reserve))
    follower.start(in_step=False)
    return follower


class _Link:
    """Two connections, so that a question about a person never queues behind an update."""

    def __init__(self, address: Address, keys: KeyPair, matcher_key: str) -> None:
        self._bulk, self._bulk_lock = LinkClient(address, keys, matcher_key), threading.Lock()
        self._quick, self._quick_lock = LinkClient(address, keys, matcher_key), threading.Lock()
        self._ready = False
        self._closed = threading.Event()

    def exchange(self, question: Question, expected: type[AnswerT]) -> AnswerT:
        with self._bulk_lock, suppress(CancelledError):
            if not self._closed.is_set():
                try:
                    return self._bulk.exchange(
                        question, expected, EXCHANGE_TIMEOUT_S, self._closed.is_set
                    )
                except LinkError:
                    self._ready = False
                    raise
        raise LinkError("link_closed", f"the link to {self._bulk.address} is closed")

    def ask(self, query: Query, deadline_s: float) -> Outcome | None:
        # Half of what is left, so that there is still time to decide here.
        patience_s = min(ASK_PATIENCE_S, (deadline_s - time.monotonic()) / 2)
        sendable = patience_s > 0 and len(query.templates) <= MAX_TEMPLATES
        if not (sendable and self._quick_lock.acquire(blocking=False)):
            return None
        try:
            ready = self._ready and not self._closed.is_set()
            return self._quick.ask(Ask(query), patience_s) if ready else None
        except LinkError as error:
            self._ready = False
            revoked = error.reason == "unit_not_admitted"
            return Outcome("unknown", None, error.reason) if revoked else None
        finally:
            self._quick_lock.release()

    def keep_ready(self) -> None:
        if not self._ready:
            with self._quick_lock, suppress(CancelledError):
                if not self._closed.is_set():
                    self._quick.ping(EXCHANGE_TIMEOUT_S, self._closed.is_set)
                    self._ready = True

    def close(self) -> None:
        self._closed.set()
        with self._bulk_lock, self._quick_lock:
            self._bulk.close()
            self._quick.close()
