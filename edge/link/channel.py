"""A unit's connection to one matcher."""

import zmq

from edge.link.keys import KeyPair
from edge.link.messages import LinkError
from edge.link.sockets import (
    HANDSHAKE_TIMEOUT_MS,
    ZAP_FAULT,
    Address,
    Socket,
    close_socket,
    events_of,
    open_socket,
)


class Channel:
    """Connects from construction on, and again whenever the connection is lost."""

    def __init__(self, address: Address, keys: KeyPair, matcher_key: str) -> None:
        self.address = address
        self.shunned_until_s = 0.0
        self._keys = keys
        self._matcher_key = matcher_key
        self._open()

    def send(self, data: bytes) -> bool:
        """False without a connection, or when the matcher has long stopped reading."""
        try:
            self.socket.send(data, zmq.DONTWAIT)
        except zmq.Again:
            return False
        return True

    def mishap(self) -> LinkError | None:
        """When the monitor has spoken: why a handshake failed, or None for a lost connection."""
        failures = [e for e in events_of(self.monitor) if e[0] != zmq.EVENT_DISCONNECTED]
        if not failures:
            return None
        # ZeroMQ never retries a refused handshake.
        self.close()
        self._open()
        failure, detail = failures[0]
        if (failure, detail) == (zmq.EVENT_HANDSHAKE_FAILED_AUTH, ZAP_FAULT):
            return self.fault("matcher_fault", "cannot read its site, or has barred this unit")
        if failure == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            cause = f"has not admitted this unit's key {self._keys.public}"
            return self.fault("unit_not_admitted", cause)
        # A server that cannot decrypt the greeting hangs up without saying why.
        cause = f"broke off the handshake; check that its key is {self._matcher_key}"
        return self.fault("handshake_failed", cause)

    def fault(self, reason: str, cause: str) -> LinkError:
        return LinkError(reason, f"the matcher at {self.address} {cause} ({reason})")

    def close(self) -> None:
        close_socket(self.socket, self.monitor)

    def _open(self) -> None:
        context: zmq.Context[Socket] = zmq.Context.instance()
        self.socket, self.monitor = open_socket(context, zmq.DEALER, self.address)
        self.socket.immediate = True  # nothing is queued while there is no connection
        self.socket.connect_timeout = HANDSHAKE_TIMEOUT_MS
        self.socket.reconnect_ivl_max = 1000
        self.socket.curve_publickey = bytes.fromhex(self._keys.public)
        self.socket.curve_secretkey = bytes.fromhex(self._keys.secret)
        self.socket.curve_serverkey = bytes.fromhex(self._matcher_key)
        self.socket.connect(f"tcp://{self.address}")
