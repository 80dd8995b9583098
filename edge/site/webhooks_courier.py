"""Posts alarms to the webhooks, signed as the Standard Webhooks specification describes."""

import base64
import hashlib
import hmac
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit, urlunsplit

from edge.site.webhooks import Delivery, Webhooks
from hal.errors import StridegateError

POLL_S = 0.5
ANSWER_WITHIN_S = 10.0

logger = logging.getLogger(__name__)


@contextmanager
def delivering(webhooks: Webhooks) -> Iterator[None]:
    """Each webhook has its own thread, so that a slow receiver holds up only its own alarms."""
    stop = threading.Event()
    thread = threading.Thread(target=_watch, args=[webhooks, stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(POLL_S)


def _watch(webhooks: Webhooks, stop: threading.Event) -> None:
    busy: dict[int, threading.Thread] = {}
    while not stop.wait(POLL_S):
        busy = {webhook: thread for webhook, thread in busy.items() if thread.is_alive()}
        with suppress(StridegateError):  # while the database is down, no alarm is logged either
            for webhook in set(webhooks.due()) - set(busy):
                arguments = webhooks, webhook, stop
                busy[webhook] = threading.Thread(target=_drain, args=arguments, daemon=True)
                busy[webhook].start()
    for thread in busy.values():
        thread.join()


def _drain(webhooks: Webhooks, webhook: int, stop: threading.Event) -> None:
    try:
        while not stop.is_set() and (delivery := webhooks.claim(webhook)):
            webhooks.settle(delivery, _post(delivery))
    except StridegateError as error:
        logger.warning("a webhook was not served: %s", error)


def _post(delivery: Delivery) -> str | None:
    """What went wrong, if anything. Redirects are not followed."""
    url = urlsplit(delivery.target.url)
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    try:
        with closing(kind(url.netloc, timeout=ANSWER_WITHIN_S)) as connection:
            connection.connect()
            # The timeout is for each read, which a receiver that trickles would never reach.
            deadline = threading.Timer(ANSWER_WITHIN_S, _hang_up, [connection.sock])
            deadline.daemon = True
            deadline.start()
            try:
                path = urlunsplit(("", "", url.path or "/", url.query, ""))
                connection.request("POST", path, delivery.body, _headers(delivery))
                with connection.getresponse() as response:
                    status = response.status
            finally:
                deadline.cancel()
    except (OSError, HTTPException, UnicodeError) as error:
        return getattr(error, "strerror", None) or "no proper answer in time"
    return None if 200 <= status < 300 else f"status {status}"


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _headers(delivery: Delivery) -> dict[str, str]:
    # Not the entry's number alone, which another site or a restored one would use again.
    identity, now = f"msg_{hashlib.sha256(delivery.body).hexdigest()[:32]}", int(time.time())
    signed = f"{identity}.{now}.".encode() + delivery.body
    signature = base64.b64encode(hmac.digest(delivery.target.secret, signed, "sha256")).decode()
    return {
        "Content-Type": "application/json",
        "webhook-id": identity,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{signature}",
    }
