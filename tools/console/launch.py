"""Starts the console beside a matcher, in a process that cannot hold up the matcher's answers."""

import multiprocessing
import os
import pkgutil
import signal
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from edge.link.sockets import Address
from hal.errors import InputError, StridegateError
from tools.console.reading import Reading
from tools.output import warn

DEFAULT_PORT = 7480

_LIBRARIES = ("a2wsgi", "flask", "flask_wtf", "limits", "prometheus_client", "uvicorn")
_SHUTDOWN_S = 3.0


class ConsoleError(StridegateError):
    """The console cannot start."""


class Tls(NamedTuple):
    certificate: Path
    key: Path | None  # None when it is in the certificate's file


class Listener(NamedTuple):
    socket: socket.socket
    url: str
    tls: Tls | None


def listen(address: Address, tls: Tls | None) -> Listener:
    if not all(map(find_spec, _LIBRARIES)):
        raise ConsoleError("the console needs an extra: pip install 'stridegate[console]'")
    if tls:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls, password="")
        except OSError as error:
            cause = f"needs a PEM certificate and its unencrypted key: {error.strerror}"
            raise InputError(tls.certificate, cause) from error
    elif not address.is_loopback:
        raise ConsoleError(f"a console on {address} needs TLS; give --tls-cert and --tls-key")
    family = socket.AF_INET6 if address.host.startswith("[") else socket.AF_INET
    try:
        bound = socket.create_server((address.host.strip("[]"), address.port), family=family)
    except OSError as error:
        raise ConsoleError(f"the console cannot listen on {address}: {error.strerror}") from error
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    scheme = "https" if tls else "http"
    return Listener(bound, f"{scheme}://{address.host}:{bound.getsockname()[1]}", tls)


@contextmanager
def serving(
    listener: Listener, site: Path, reading: Callable[[], Reading], false_accept_rate: float | None
) -> Iterator[None]:
    """The console ends with the block, or when this process dies."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(listener, site, theirs, false_accept_rate))
    with theirs, listener.socket:
        process.start()
    over = threading.Event()
    threading.Thread(target=_tell, args=(ours, reading, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()
        process.terminate()
        process.join(_SHUTDOWN_S)
        process.kill()


def _tell(console: Connection, reading: Callable[[], Reading], over: threading.Event) -> None:
    with console, suppress(EOFError, OSError):
        while True:
            console.recv()
            console.send(reading())
    if not over.wait(_SHUTDOWN_S):  # a service manager signals both processes at once
        warn("The console has stopped. The matcher goes on; restart it to get the console back.")


def _serve(*arguments: object) -> None:
    os.nice(10)  # the doors come first
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the matcher's to handle
    pkgutil.resolve_name("tools.console.server:serve")(*arguments)
