"""The matcher's end of the link: admits units by key and hands their questions on."""

import logging
import time
from collections.abc import Callable

import zmq

from edge.link import messages
from edge.link.keys import KeyPair
from edge.link.messages import Answer, Done, LinkError, Ping, Question, Refusal, Reply, Request
from edge.link.sockets import (
    ZAP_FAULT,
    Address,
    Socket,
    close_socket,
    failed_handshakes,
    open_socket,
)
from edge.link.traffic import Traffic
from hal.errors import StridegateError

ZAP_ENDPOINT = "inproc://zeromq.zap.01"  # ZeroMQ RFC 27
REPEAT_WARNING_S = 60.0
MAX_WARNINGS = 100  # in each REPEAT_WARNING_S

log = logging.getLogger(__name__)


class LinkServer:
    """Serves from the thread that calls `poll`.

    `unit_named` gives the name under which a public key is admitted, or None. `answer` gets that
    name and a question. Either may raise StridegateError, which refuses the request.
    """

    def __init__(
        self,
        address: Address,
        keys: KeyPair,
        unit_named: Callable[[str], str | None],
        answer: Callable[[str, Question], Answer],
    ) -> None:
        self.traffic = Traffic()
        self._unit_named = unit_named
        self._answer = answer
        self._warned: set[str] = set()
        self._warned_since_s = time.monotonic()

        # The handler belongs to a context, so each server has its own.
        self._context: zmq.Context[Socket] = zmq.Context()
        self._zap = self._context.socket(zmq.REP)
        self._zap.bind(ZAP_ENDPOINT)
        self._socket, self._monitor = open_socket(self._context, zmq.ROUTER, address)
        self._socket.curve_server = True
        self._socket.curve_secretkey = bytes.fromhex(keys.secret)
        self._socket.zap_domain = b"stridegate"
        self._socket.zap_enforce_domain = True  # without it, a missing handler admits everyone
        self._socket.router_mandatory = True  # an undeliverable reply is counted, not just lost
        try:
            self._socket.bind(f"tcp://{address}")
        except zmq.ZMQError as error:
            self.close()
            cause = zmq.strerror(error.errno or 0)
            raise LinkError("cannot_listen", f"cannot listen on {address}: {cause}") from error
        self.address = Address.parse(self._socket.getsockopt_string(zmq.LAST_ENDPOINT))
        self._poller = zmq.Poller()
        for socket in (self._zap, self._socket, self._monitor):
            self._poller.register(socket, zmq.POLLIN)

    def poll(self, timeout_s: float) -> None:
        """Waits for a handshake or a request, and deals with it."""
        ready = dict(self._poller.poll(round(1000 * timeout_s)))
        if self._zap in ready:
            self._authenticate()
        if self._socket in ready:
            self._serve()
        if self._monitor in ready:
            self._name_failed_handshakes()

    def close(self) -> None:
        if not self._context.closed:
            close_socket(self._socket, self._monitor)
            self._context.destroy(linger=0)

    def _authenticate(self) -> None:
        version, request_id, _, peer, _, _, key = self._zap.recv_multipart()
        try:
            self._admitted(key.hex(), peer.decode())
            status, user_id = b"200", key.hex().encode()
        except StridegateError as error:
            unknown = self._refuse(error).reason == "unit_not_admitted"
            status, user_id = b"%d" % (400 if unknown else ZAP_FAULT), b""
        self._zap.send_multipart([version, request_id, status, b"", user_id, b""])

    def _serve(self) -> None:
        route, *parts = self._socket.recv_multipart(copy=False)
        # The client chooses its routing id; only User-Id comes from the handshake.
        key, peer = (str(parts[0].get(name)) for name in ("User-Id", "Peer-Address"))
        request_id = None
        answer: Answer | Refusal
        try:
            unit = self._admitted(key, peer)  # revoking a key does not end its connection
            request = messages.decode([part.bytes for part in parts], Request)
            request_id, question = request.id, request.question
            answer = Done() if isinstance(question, Ping) else self._answer(unit, question)
        except StridegateError as error:
            answer = self._refuse(error)
        try:
            reply = messages.encode(Reply(request_id, answer))
            self._socket.send_multipart([route, reply], zmq.DONTWAIT)
        except zmq.ZMQError:
            self._refuse(LinkError("undelivered", f"the unit at {peer} did not take its reply"))

    def _admitted(self, key: str, peer: str) -> str:
        if (unit := self._unit_named(key)) is None:
            raise LinkError("unit_not_admitted", f"the unit at {peer} has the key {key}")
        return unit

    def _name_failed_handshakes(self) -> None:
        for event, detail in failed_handshakes(self._monitor):
            if event != zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
                continue  # a refused key is named already, and a peer may simply hang up
            if detail == zmq.PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC:
                error = LinkError("wrong_matcher_key", "a unit has the wrong key for this matcher")
            else:
                error = LinkError("handshake_failed", "a peer did not speak CURVE")
            self._refuse(error)

    def _refuse(self, error: StridegateError) -> Refusal:
        reason = error.reason if isinstance(error, LinkError) else "matcher_fault"
        self.traffic.refused[reason] += 1
        # Units retry for ever, and must not fill the disk with the same line.
        if time.monotonic() - self._warned_since_s > REPEAT_WARNING_S:
            self._warned, self._warned_since_s = set(), time.monotonic()
        if str(error) not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(str(error))
            log.warning("%s: %s", reason, error)
        return Refusal(reason)
