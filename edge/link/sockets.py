"""Addresses, and the socket settings that both ends share."""

import ipaddress
import re
import uuid
from collections.abc import Iterator
from typing import Final, Self

import zmq
from zmq.utils.monitor import recv_monitor_message

from edge.link.messages import MAX_MESSAGE_BYTES
from hal.errors import StridegateError

DEFAULT_PORT = 7420
HEARTBEAT_INTERVAL_MS = 5000
HEARTBEAT_TIMEOUT_MS = 3000
HANDSHAKE_TIMEOUT_MS = 3000
CURVE_OVERHEAD_BYTES = 33  # MAXMSGSIZE counts the encrypted frame
QUEUED_MESSAGES = 32  # for each peer and direction
ZAP_FAULT = 500  # the status of a handshake whose key could not be looked up; ZeroMQ RFC 27

Socket = zmq.Socket[bytes]

_ADDRESS = re.compile(
    r"(?:tcp://)?(?P<host>[a-z0-9][a-z0-9._-]*|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
)


class BadAddressError(StridegateError, ValueError):
    """Text that is not an address."""


class Address:
    """A host and a TCP port. Not a dataclass, which msgspec would read from a table, not text."""

    def __init__(self, host: str = "127.0.0.1", port: int = DEFAULT_PORT) -> None:
        self.host: Final = host  # an IPv6 address keeps its brackets
        self.port: Final = port

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _ADDRESS.fullmatch(text.strip().lower())
        if not match or (port := int(match["port"] or DEFAULT_PORT)) > 65535:
            raise BadAddressError(f"{text!r} is not HOST or HOST:PORT, such as {cls()}")
        # ZeroMQ listens on addresses and interfaces, not on host names.
        return cls(cls().host if match["host"] == "localhost" else match["host"], port)

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def open_socket(context: zmq.Context[Socket], kind: int, address: Address) -> tuple[Socket, Socket]:
    """A socket with every limit set, and the monitor that reports on its connections."""
    socket = context.socket(kind)
    socket.linger = 0
    socket.ipv6 = address.host.startswith("[")
    socket.maxmsgsize = MAX_MESSAGE_BYTES + CURVE_OVERHEAD_BYTES
    socket.sndhwm = socket.rcvhwm = QUEUED_MESSAGES
    socket.heartbeat_ivl = HEARTBEAT_INTERVAL_MS
    socket.heartbeat_timeout = HEARTBEAT_TIMEOUT_MS
    socket.handshake_ivl = HANDSHAKE_TIMEOUT_MS
    monitor = socket.get_monitor_socket(
        zmq.EVENT_ACCEPTED
        | zmq.EVENT_DISCONNECTED
        | zmq.EVENT_HANDSHAKE_FAILED_AUTH
        | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
        | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL,
        # The default name uses the descriptor, which a socket that is still closing may share.
        addr=f"inproc://monitor-{uuid.uuid4()}",
    )
    return socket, monitor


def close_socket(socket: Socket, monitor: Socket) -> None:
    # An event sent to a closed monitor would block ZeroMQ's I/O thread, so stop them first.
    socket.disable_monitor()
    monitor.close(linger=0)
    socket.close()


def events_of(monitor: Socket) -> Iterator[tuple[int, int]]:
    """Each event and its detail, since the last call."""
    while monitor.poll(0):
        message = recv_monitor_message(monitor)
        yield message["event"], message["value"]
