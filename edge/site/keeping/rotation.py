"""Replaces the data key, and encrypts everything afresh, while the site runs.

The new key is on disk before the database refers to it, and the keyring holds the old encrypting
key until no row needs it. So the site opens, whole, wherever this is cut short.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from edge.link.keys import stored_secret
from edge.site.gallery import CALIBRATION_LABEL, template_label
from edge.site.keyring import Keyring, wrapped
from edge.site.schema import calibrations, site_state, templates, webhooks
from edge.site.store import Site
from edge.site.vault import UnreadableError, Vault
from edge.site.webhooks import TARGET_LABEL
from hal.errors import InputError

# Every encrypted column outside `site_state`, with the label of a row's value.
ENCRYPTED: dict[sa.Column[Any], Callable[[Any], str]] = {
    templates.c.data: lambda row: template_label(row.person_id),
    calibrations.c.data: lambda _: CALIBRATION_LABEL,
    webhooks.c.target: lambda _: TARGET_LABEL,
}
_BATCH_ROWS = 1000


def prepare_data_key(site: Site) -> Path:
    """Makes the next key, so that other machines can be given it before it is needed."""
    stored_secret(site.folder.next_data_key)
    return site.folder.next_data_key


def rotate_data_key(site: Site) -> int:
    """Or finishes a rotation that was cut short. Returns how many values were encrypted afresh."""
    folder = site.folder
    with site.database.writing() as connection:
        ring = site.vault.ring(connection)
        if len(ring.encrypting) == 1:
            if not os.access(folder.data_key.parent, os.W_OK):
                raise InputError(folder.data_key, "cannot be replaced: its folder is read-only")
            ring = _store(
                connection, ring, (os.urandom(32), *ring.encrypting), folder.next_data_key
            )
    count = sum(_encrypt_afresh(site, column) for column in ENCRYPTED)
    with site.database.writing() as connection:
        if site.vault.ring(connection) == ring:  # unless another process has finished it
            site.logbook.note(connection, "data_key_rotated")  # and so saves its ends afresh
            _store(connection, ring, ring.encrypting[:1], folder.data_key)
    return count


def _store(
    connection: sa.Connection, ring: Keyring, encrypting: tuple[bytes, ...], key_file: Path
) -> Keyring:
    ring = replace(ring, serial=ring.serial + 1, encrypting=encrypting)
    connection.execute(site_state.update().values(keyring=wrapped(ring, key_file)))
    return ring


def _encrypt_afresh(site: Site, column: sa.Column[Any]) -> int:
    (key,), table = column.table.primary_key, column.table
    update = table.update().where(key == sa.bindparam("at"))
    query = first = table.select().order_by(key).limit(_BATCH_ROWS)
    count = 0
    while True:
        with site.database.writing() as connection:
            if not (rows := connection.execute(query).all()):
                return count
            at = [getattr(row, key.name) for row in rows]
            values = (_afresh(site.vault, row, column) for row in rows)
            connection.execute(
                update, [{"at": k, column.name: v} for k, v in zip(at, values, strict=True)]
            )
        query, count = first.where(key > at[-1]), count + len(rows)


def _afresh(vault: Vault, row: Any, column: sa.Column[Any]) -> bytes:
    stored: bytes = getattr(row, column.name)
    label = ENCRYPTED[column](row)
    try:
        return vault.encrypt(vault.decrypt(stored, label), label)
    except UnreadableError:  # damaged before, and no reason to keep the old key for good
        return stored
