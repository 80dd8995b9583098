"""An open site: the one way in for the command line and the services."""

import os
import pwd
from pathlib import Path
from typing import Self

import msgspec
import sqlalchemy as sa

from edge.site.clock import wall_time_s
from edge.site.database import Database
from edge.site.directory import Directory
from edge.site.doors import Doors, Groups
from edge.site.enrolments import Enrolments
from edge.site.erasure import Eraser
from edge.site.folder import SiteFolder
from edge.site.gallery import Gallery
from edge.site.incidents import Incidents
from edge.site.log.chain import Chain, Ends
from edge.site.log.reading import LogReader
from edge.site.operators import Operators, SharedLogbook, Tokens
from edge.site.people import People
from edge.site.rights import Rights
from edge.site.rosters import Rosters
from edge.site.schema import site_state
from edge.site.space import Reserve
from edge.site.state import Settings, mark_changed, parse_time_zone, read_state, write_settings
from edge.site.units import Units
from edge.site.upkeep import Upkeep
from edge.site.vault import Vault
from edge.site.webhooks import Webhooks
from hal.errors import InputError


class Site:
    """Any number of processes and threads may use one site at once."""

    def __init__(self, path: Path | None = None) -> None:
        self.folder = SiteFolder(path)
        self.database = database = Database(self.folder.store())
        vault = self._unlock()
        self.logbook = log = SharedLogbook(Chain(vault), _operator())
        self.log = LogReader(database, Chain(vault))
        self.gallery = Gallery(database, vault, log)
        eraser = Eraser(database, self.gallery, log)
        self.people = People(database, vault, self.gallery, log, eraser)
        self.units = Units(database, log)
        self.doors = Doors(database, log)
        self.groups = Groups(database, log)
        self.rights = Rights(database, log)
        self.rosters = Rosters(database, self.gallery)
        self.enrolments = Enrolments(database, self.people, self.gallery, log)
        self.directory = Directory(database)
        self.incidents = Incidents(database, log)
        self.operators = Operators(database, log)
        self.tokens = Tokens(database, log)
        self.webhooks = Webhooks(database, vault, log)
        self.reserve = Reserve(self.folder.log_reserve)
        self.upkeep = Upkeep(database, log, eraser, self.reserve)

    def settings(self) -> Settings:
        with self.database.reading() as connection:
            return read_state(connection).settings

    def configure(self, **changes: str | int) -> Settings:
        """Changes fields of the Settings."""
        if "time_zone" in changes:
            changes["time_zone"] = parse_time_zone(str(changes["time_zone"]))
        with self.database.writing() as connection:
            settings = msgspec.structs.replace(read_state(connection).settings, **changes)
            write_settings(connection, settings)
            for name, value in changes.items():
                self.logbook.note(connection, "setting_changed", detail=f"{name} {value}")
            mark_changed(connection)
        return settings

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _unlock(self) -> Vault:
        """A new site takes the key that it finds or makes one. No other key opens it later."""
        key_file, stored = self.folder.data_key, sa.select(site_state.c.key_check)
        with self.database.reading() as connection:
            check = connection.scalar(stored)
        if check and not key_file.exists():
            raise InputError(key_file, "the site's data key is missing; set STRIDEGATE_DATA_KEY")
        vault = Vault(key_file)
        own_check = vault.digest(b"key check")
        if not check:
            with self.database.writing() as connection:
                if not (check := connection.scalar(stored)):  # unless another process was first
                    _found(connection, vault, check := own_check)
        if check != own_check:
            raise InputError(key_file, f"not the data key of {self.database.name}")
        return vault


def _found(connection: sa.Connection, vault: Vault, key_check: bytes) -> None:
    from tzlocal import get_localzone_name

    now = int(wall_time_s(0) or 0)
    connection.execute(site_state.update().values(key_check=key_check, clock_at=now))
    try:
        time_zone = get_localzone_name() or "UTC"
    except (LookupError, ValueError):  # the machine's zone has no IANA name
        time_zone = "UTC"
    write_settings(connection, Settings(time_zone))
    Chain(vault).save(connection, Ends())


def _operator() -> str:
    """The account, and whoever sudo says is behind it."""
    try:
        account = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        account = f"uid {os.getuid()}"
    behind = os.environ.get("SUDO_USER")
    return f"{behind} as {account}" if behind else account
