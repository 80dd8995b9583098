"""The unit's end of the link: one question at a time, put to whichever matcher answers."""

import math
import random
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Generic

import zmq

from edge.link import messages
from edge.link.channel import Channel
from edge.link.keys import KeyPair
from edge.link.messages import (
    AnswerT,
    Ask,
    Done,
    LinkError,
    Outcome,
    Ping,
    Question,
    Refusal,
    Reply,
    Request,
)
from edge.link.sockets import Address

CANCEL_CHECK_S = 0.05
NEXT_MATCHER_S = 0.25  # of silence, after which the next matcher is asked as well
SHUN_S = 10.0  # a matcher that failed is asked last for this long

# Another matcher may do better.
_PASSING = {
    "handshake_failed",
    "matcher_behind",
    "matcher_fault",
    "rate_limited",
    "site_unavailable",
    "unsupported_version",
}
_IN, _IN_OR_OUT = int(zmq.POLLIN), int(zmq.POLLIN | zmq.POLLOUT)


class CancelledError(Exception):
    """The caller stopped waiting."""


class LinkClient:
    """From first use on, it keeps a connection to every matcher. For one thread at a time."""

    def __init__(
        self, addresses: Address | Sequence[Address], keys: KeyPair, matcher_key: str
    ) -> None:
        self._addresses = [addresses] if isinstance(addresses, Address) else list(addresses)
        random.Random(keys.public).shuffle(self._addresses)  # units spread over the matchers
        self._keys = keys
        self._matcher_key = matcher_key
        self._channels: list[Channel] = []
        self._answered: Channel | None = None

    def ask(self, question: Ask, timeout_s: float, cancelled: Callable[[], bool] = bool) -> Outcome:
        return self.exchange(question, Outcome, timeout_s, cancelled)

    def ping(self, timeout_s: float, cancelled: Callable[[], bool] = bool) -> None:
        self.exchange(Ping(), Done, timeout_s, cancelled)

    def tell_all(self, ping: Ping) -> None:
        """Does not wait. A matcher hangs up on a connection that stays silent."""
        data = messages.encode(Request(0, ping))
        for channel in self._connected():
            while channel.socket.poll(0):
                channel.socket.recv()
            channel.send(data)

    def prefer_another(self) -> None:
        """To the one that answered last."""
        if self._answered:
            _shun(self._answered)

    def close(self) -> None:
        while self._channels:
            self._channels.pop().close()

    def exchange(
        self,
        question: Ping | Question,
        expected: type[AnswerT],
        timeout_s: float,
        cancelled: Callable[[], bool] = bool,
    ) -> AnswerT:
        """Raises LinkError, after which an answer to the question is never used."""
        deadline_s = time.monotonic() + timeout_s
        attempt = _Attempt(self._connected(), question, expected)
        while (left_s := deadline_s - time.monotonic()) > 0:
            if (heard := attempt.step(min(left_s, CANCEL_CHECK_S))) is not None:
                self._answered, answer = heard
                return answer
            if cancelled():
                raise CancelledError
        raise attempt.give_up()

    def _connected(self) -> list[Channel]:
        """The best first."""
        if not self._channels:
            self._channels = [Channel(a, self._keys, self._matcher_key) for a in self._addresses]
        spoken = dict(zmq.zmq_poll([(channel.monitor, _IN) for channel in self._channels], 0))
        for channel in self._channels:
            if channel.monitor in spoken:
                channel.mishap()  # while idle; its cause may be gone by now
        now_s = time.monotonic()
        return sorted(self._channels, key=lambda channel: max(channel.shunned_until_s, now_s))


class _Attempt(Generic[AnswerT]):
    """One question on its way. Every question may be answered twice without harm."""

    def __init__(
        self, channels: list[Channel], question: Ping | Question, expected: type[AnswerT]
    ) -> None:
        self._id = secrets.randbits(62) + 1
        self._data = messages.encode(Request(self._id, question))
        self._expected = expected
        self._unasked = channels
        self._asked: list[Channel] = []
        # All matchers write to one database, so when that is slow, asking another only adds to it.
        writes = isinstance(question, messages.Write)
        self._patience_s = math.inf if writes else NEXT_MATCHER_S
        self._next_s = 0.0  # when to ask one more
        self._refusal: tuple[LinkError, float] | None = None  # and when it stands

    def step(self, timeout_s: float) -> tuple[Channel, AnswerT] | None:
        now_s = time.monotonic()
        if due := (not self._asked or now_s >= self._next_s):
            if channel := next((c for c in self._unasked if c.send(self._data)), None):
                self._unasked.remove(channel)
                self._asked.append(channel)
                due, self._next_s = False, now_s + self._patience_s
            elif self._refusal and not self._asked:
                error, stands_s = self._refusal
                if not self._unasked or now_s >= stands_s:
                    raise error
        channels = self._asked + self._unasked
        watched = [(channel.monitor, _IN) for channel in channels]
        watched += [(c.socket, _IN) for c in self._asked]
        watched += [(c.socket, _IN_OR_OUT) for c in self._unasked if due]
        ready = dict(zmq.zmq_poll(watched, math.ceil(1000 * timeout_s)))
        for channel in channels:
            if ready.get(channel.socket, 0) & _IN:
                if (answer := self._read(channel)) is not None:
                    for slower in self._asked[: self._asked.index(channel)]:
                        _shun(slower)
                    return channel, answer
            elif channel.monitor in ready:
                if mishap := channel.mishap():
                    self._refused(channel, mishap)
                elif channel in self._asked:  # the question went down with the connection
                    self._asked.remove(channel)
                    self._unasked.append(channel)
        return None

    def give_up(self) -> LinkError:
        for channel in self._asked:
            _shun(channel)
        if self._asked:
            return self._asked[0].fault("matcher_timeout", "did not answer in time")
        if self._refusal:
            return self._refusal[0]
        addresses = " or ".join(sorted(str(channel.address) for channel in self._unasked))
        reason = "matcher_unreachable"
        return LinkError(reason, f"the matcher at {addresses} cannot be reached ({reason})")

    def _read(self, channel: Channel) -> AnswerT | None:
        try:
            reply = messages.decode(channel.socket.recv(), Reply)
        except LinkError as error:
            self._refused(channel, error)
            return None
        if channel in self._asked:
            if isinstance(reply.answer, Refusal) and reply.id in (self._id, None):
                self._refused(channel, channel.fault(reply.answer.reason, "refused the request"))
            elif isinstance(reply.answer, self._expected) and reply.id == self._id:
                return reply.answer
        return None

    def _refused(self, channel: Channel, error: LinkError) -> None:
        if error.reason not in _PASSING:
            raise error
        _shun(channel)
        (self._asked if channel in self._asked else self._unasked).remove(channel)
        self._refusal = error, time.monotonic() + NEXT_MATCHER_S


def _shun(channel: Channel) -> None:
    channel.shunned_until_s = time.monotonic() + SHUN_S
