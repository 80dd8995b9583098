"""Pairing: an operator invites a unit, which redeems the code with its public key."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from edge.link.messages import LinkError, Paired
from edge.link.pairing_code import PairingCode
from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.folder import SiteFolder
from edge.site.log.book import Logbook
from edge.site.names import name_key, tidy_name
from edge.site.schema import invitations, units
from edge.site.units import Units

DEFAULT_VALID_S = 15 * 60
MAX_VALID_S = 7 * 86_400
GUEST = "\t"  # begins the name of whoever connects with a code; no unit's name can

_OPEN = sa.select(invitations.c.public_key).where(invitations.c.expires_at > sa.bindparam("now"))


class Invitation(NamedTuple):
    unit: str
    door: str
    code: str
    expires_at: int


class Invitations:
    def __init__(self, database: Database, folder: SiteFolder, units: Units, log: Logbook) -> None:
        self._database = database
        self._folder = folder
        self._units = units
        self._log = log

    def invite(
        self, unit: str, door: str | None = None, valid_s: int = DEFAULT_VALID_S
    ) -> Invitation:
        """Replaces any earlier code for that name. The door has the unit's name by default."""
        name = tidy_name(unit)
        door = name if door is None else tidy_name(door)
        if not 0 < valid_s <= MAX_VALID_S:
            raise SiteError(f"a pairing code lasts at most {MAX_VALID_S // 86_400} days")
        code, now = PairingCode(self._folder.matcher_keys().public), int(time.time())
        with self._database.writing() as connection:
            in_use = sa.select(units.c.name).filter_by(name_key=name_key(name), revoked_at=None)
            if taken := connection.scalar(in_use):
                raise SiteError(f"unit {taken!r} is paired already; revoke it first")
            over = (invitations.c.name_key == name_key(name)) | (invitations.c.expires_at <= now)
            connection.execute(invitations.delete().where(over))
            connection.execute(
                invitations.insert().values(
                    public_key=code.keys().public,
                    name=name,
                    name_key=name_key(name),
                    door=door,
                    expires_at=now + valid_s,
                )
            )
            self._log.note(connection, "unit_invited", door=door, detail=name)
        return Invitation(name, door, code.text(), now + valid_s)

    def redeem(self, guest: str, unit_key: str) -> Paired:
        """Only the same unit may do so again, in case it never heard the answer."""
        own = invitations.c.public_key == guest.removeprefix(GUEST)
        with self._database.writing() as connection:
            query = invitations.select().where(own, invitations.c.expires_at > int(time.time()))
            row = connection.execute(query).first()
            if row is None or row.used_by not in (None, unit_key):
                raise LinkError("code_refused", "a pairing code came that is used or out of date")
            if row.used_by is None:
                try:
                    self._units.admit_within(connection, row.name, unit_key, row.door)
                except SiteError as error:
                    raise LinkError("already_paired", str(error)) from error
                connection.execute(invitations.update().where(own).values(used_by=unit_key))
        return Paired(row.name, row.door)


def open_invitations(connection: sa.Connection) -> dict[str, str]:
    """A guest's name for the public key of each."""
    return {key: GUEST + key for key in connection.scalars(_OPEN, {"now": int(time.time())})}
