"""The unit's end of the link: one question at a time, each with a deadline."""

import math
import secrets
import time
from collections.abc import Callable

import zmq

from edge.link import messages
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
from edge.link.sockets import (
    HANDSHAKE_TIMEOUT_MS,
    ZAP_FAULT,
    Address,
    Socket,
    close_socket,
    failed_handshakes,
    open_socket,
)

CANCEL_CHECK_S = 0.02


class CancelledError(Exception):
    """The caller stopped waiting."""


class LinkClient:
    """Connects on first use and again after any fault. Use it from one thread at a time."""

    def __init__(self, address: Address, keys: KeyPair, matcher_key: str) -> None:
        self.address = address
        self._keys = keys
        self._matcher_key = matcher_key
        self._context: zmq.Context[Socket] = zmq.Context()
        self._connection: tuple[Socket, Socket] | None = None

    def ask(self, question: Ask, timeout_s: float, cancelled: Callable[[], bool] = bool) -> Outcome:
        return self.exchange(question, Outcome, timeout_s, cancelled)

    def ping(self, timeout_s: float, cancelled: Callable[[], bool] = bool) -> None:
        self.exchange(Ping(), Done, timeout_s, cancelled)

    def close(self) -> None:
        self._disconnect()
        self._context.term()

    def exchange(
        self,
        question: Ping | Question,
        expected: type[AnswerT],
        timeout_s: float,
        cancelled: Callable[[], bool],
    ) -> AnswerT:
        """Raises LinkError, after which the question is never sent and its answer never used."""
        deadline_s = time.monotonic() + timeout_s
        request = Request(secrets.randbits(63), question)
        data = messages.encode(request)
        socket, monitor = self._connect()
        try:
            if not self._wait(socket, monitor, zmq.POLLOUT, deadline_s, cancelled):
                raise self._fault("matcher_unreachable", "cannot be reached")
            try:
                socket.send(data, zmq.DONTWAIT)
            except zmq.Again:
                raise self._fault("matcher_unreachable", "closed the connection") from None
            while self._wait(socket, monitor, zmq.POLLIN, deadline_s, cancelled):
                reply = messages.decode(socket.recv_multipart(), Reply)
                if isinstance(reply.answer, Refusal) and reply.id in (request.id, None):
                    raise self._fault(reply.answer.reason, "refused the request")
                if isinstance(reply.answer, expected) and reply.id == request.id:
                    return reply.answer
            raise self._fault("matcher_timeout", "did not answer in time")
        except LinkError:
            # Closing drops whatever is still queued, and ZeroMQ never retries a refused handshake.
            self._disconnect()
            raise

    def _wait(
        self,
        socket: Socket,
        monitor: Socket,
        event: int,
        deadline_s: float,
        cancelled: Callable[[], bool],
    ) -> bool:
        while (left_s := deadline_s - time.monotonic()) > 0:
            if socket.poll(math.ceil(1000 * min(left_s, CANCEL_CHECK_S)), event):
                return time.monotonic() < deadline_s
            if cancelled():
                raise CancelledError
            for failure, detail in failed_handshakes(monitor):
                if (failure, detail) == (zmq.EVENT_HANDSHAKE_FAILED_AUTH, ZAP_FAULT):
                    raise self._fault("matcher_fault", "cannot read its site")
                if failure == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                    raise self._fault(
                        "unit_not_admitted",
                        f"has not admitted this unit's key {self._keys.public}",
                    )
                # A server that cannot decrypt the greeting hangs up without saying why.
                raise self._fault(
                    "handshake_failed",
                    f"broke off the handshake; check that its key is {self._matcher_key}",
                )
        return False

    def _connect(self) -> tuple[Socket, Socket]:
        if self._connection and self._connection[1].poll(0):
            self._disconnect()  # a handshake failed while idle; its cause may be gone by now
        if not self._connection:
            socket, _ = self._connection = open_socket(self._context, zmq.DEALER, self.address)
            socket.immediate = True  # nothing is queued while there is no connection
            socket.connect_timeout = HANDSHAKE_TIMEOUT_MS
            socket.curve_publickey = bytes.fromhex(self._keys.public)
            socket.curve_secretkey = bytes.fromhex(self._keys.secret)
            socket.curve_serverkey = bytes.fromhex(self._matcher_key)
            socket.connect(f"tcp://{self.address}")
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            close_socket(*self._connection)
            self._connection = None

    def _fault(self, reason: str, cause: str) -> LinkError:
        return LinkError(reason, f"the matcher at {self.address} {cause} ({reason})")
