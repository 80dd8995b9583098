"""The receivers of the site's alarms, and how far through the log each has been told."""

import base64
import os
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
import sqlalchemy as sa

from edge.site.database import Database
from edge.site.errors import NotFoundError, SiteError
from edge.site.log.book import SITE, Logbook
from edge.site.log.chain import last_number
from edge.site.lookup import find
from edge.site.names import name_key, tidy_name
from edge.site.records import moment
from edge.site.schema import log, webhooks
from edge.site.vault import Vault

RETRY_AFTER_S = (2, 10, 30, 120, 600, 1800)  # after the last, that alarm is given up
LEASE_S = 60  # another matcher takes over a delivery whose matcher died
TARGET_LABEL = "a webhook's address and secret"

_KINDS = ("alarm", "cleared")


class Target(msgspec.Struct, frozen=True):
    url: str  # encrypted too, since many hold a secret
    secret: bytes


class Webhook(msgspec.Struct, frozen=True):
    name: str
    host: str
    failure: str | None  # of the latest attempt


class Delivery(NamedTuple):
    webhook: int
    name: str
    target: Target
    after: int
    number: int  # of the log entry
    attempt: int  # from 1
    body: bytes


class Webhooks:
    def __init__(self, database: Database, vault: Vault, log: Logbook) -> None:
        self._database = database
        self._vault = vault
        self._log = log

    def add(self, name: str, url: str) -> str:
        """For alarms from now on. Returns the secret that signs them."""
        name, target = tidy_name(name), Target(_checked(url.strip()), os.urandom(32))
        with self._database.writing() as connection:
            if known := find(connection, webhooks, name):
                raise SiteError(f"the webhook {known.name} already exists")
            connection.execute(
                webhooks.insert().values(
                    name=name,
                    name_key=name_key(name),
                    target=self._vault.encrypt(msgspec.msgpack.encode(target), TARGET_LABEL),
                    told_through=last_number(connection),
                    attempts=0,
                    due_at=0,
                )
            )
            self._log.note(connection, "webhook_added", detail=name)
        return f"whsec_{base64.b64encode(target.secret).decode()}"

    def remove(self, name: str) -> None:
        with self._database.writing() as connection:
            if not (found := find(connection, webhooks, name)):
                raise NotFoundError(f"no webhook is named {name!r}")
            connection.execute(webhooks.delete().filter_by(id=found.id))
            self._log.note(connection, "webhook_removed", detail=found.name)

    def records(self) -> list[Webhook]:
        with self._database.reading() as connection:
            rows = connection.execute(webhooks.select().order_by(webhooks.c.name_key)).all()
        return [
            Webhook(r.name, urlsplit(self._target(r.target).url).netloc, r.failure) for r in rows
        ]

    def due(self) -> list[int]:
        """The webhooks for which `claim` is worth trying."""
        with self._database.reading() as connection:
            rows = connection.execute(webhooks.select().where(_is_due())).all()
            return [row.id for row in rows if _next_alarm(connection, row.told_through)]

    def claim(self, webhook: int) -> Delivery | None:
        """The next alarm, which no other matcher gets until it is settled or the lease ends."""
        with self._database.writing() as connection:
            row = connection.execute(webhooks.select().filter_by(id=webhook)).first()
            if row is None or not (number := _next_alarm(connection, row.told_through)):
                return None
            unclaimed = _at(webhook, row.told_through, row.attempts).where(_is_due())
            lease = unclaimed.values(attempts=row.attempts + 1, due_at=int(time.time()) + LEASE_S)
            if not connection.execute(lease).rowcount:
                return None
            entry = connection.execute(log.select().filter_by(number=number)).one()
        facts = {
            "number": number,
            "reason": entry.reason,
            "door": entry.door,
            "source": entry.source,
        }
        when = moment(entry.time or entry.recorded_at)
        body = msgspec.json.encode({"type": entry.kind, "timestamp": when, "data": facts})
        target = self._target(row.target)
        return Delivery(webhook, row.name, target, row.told_through, number, row.attempts + 1, body)

    def settle(self, sent: Delivery, failure: str | None) -> None:
        own = _at(sent.webhook, sent.after, sent.attempt).values(failure=failure)
        with self._database.writing() as connection:
            if failure and sent.attempt <= len(RETRY_AFTER_S):
                retry_at = int(time.time()) + RETRY_AFTER_S[sent.attempt - 1]
                connection.execute(own.values(due_at=retry_at))
                return
            done = own.values(told_through=sent.number, attempts=0, due_at=0)
            if connection.execute(done).rowcount and failure:
                detail = f"{sent.name}: entry {sent.number}"
                self._log.note(
                    connection, "webhook_failed", detail=detail, source=SITE, kind="fault"
                )

    def _target(self, stored: bytes) -> Target:
        return msgspec.msgpack.decode(self._vault.decrypt(stored, TARGET_LABEL), type=Target)


def _at(webhook: int, told_through: int, attempts: int) -> sa.Update:
    return webhooks.update().filter_by(id=webhook, told_through=told_through, attempts=attempts)


def _is_due() -> sa.ColumnElement[bool]:
    """Also when the clock has gone back, which would stretch the wait."""
    now = int(time.time())
    return ~webhooks.c.due_at.between(now + 1, now + 2 * max(LEASE_S, *RETRY_AFTER_S))


def _next_alarm(connection: sa.Connection, after: int) -> int | None:
    following = sa.select(sa.func.min(log.c.number)).where(log.c.number > after)
    firsts = (connection.scalar(following.where(log.c.kind == kind)) for kind in _KINDS)
    return min(filter(None, firsts), default=None)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not (is_whole and url.isascii() and url.isprintable()) or " " in url or "@" in parts.netloc:
        raise SiteError("a webhook needs an http or https URL in ASCII, without a user name")
    return url
