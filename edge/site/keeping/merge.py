"""Puts a backup's samples, and its rights if asked, back into the site that it was made of.

The log, the units, the operators and the settings stay as they are. So do the rows of people and
doors, which those refer to; the backup's are matched to them by name.
"""

from collections.abc import Iterable
from datetime import date
from typing import Any

import sqlalchemy as sa

from edge.site import ledger, schema
from edge.site.bulk import insert_rows
from edge.site.database import id_of
from edge.site.erasure import drop_calibrations
from edge.site.gallery import CALIBRATION_LABEL, template_label
from edge.site.keeping.archive import Batch
from edge.site.keeping.tables import TABLES
from edge.site.schema import calibration_people, calibrations, doors, people, templates
from edge.site.vault import Vault

Row = dict[str, Any]

_SAMPLES = (schema.consents, templates, calibrations, calibration_people, schema.door_enrolments)
_RIGHTS = (schema.groups, schema.memberships, schema.grants, schema.badges)


class Merge:
    def __init__(
        self,
        connection: sa.Connection,
        backup_vault: Vault,
        vault: Vault,
        erased_since: Iterable[ledger.Erased],
        with_rights: bool,
    ) -> None:
        self._with_rights = with_rights
        self.people = self.erased = self.still_revoked = 0
        self._connection = connection
        self._backup_vault = backup_vault
        self._vault = vault
        self._erased = ledger.by_pseudonym(erased_since)
        # By the ids in the backup. Of people, only the exceptions are held.
        self._door_ids: dict[int, int] = {}
        self._person_ids: dict[int, int | None] = {}  # None for someone erased
        self._without_samples: set[int] = set()
        self._tainted: set[str] = set()

    def run(self, batches: Iterable[Batch]) -> dict[str, bool]:
        """Returns the calibrations that were left out, as `drop_calibrations` does."""
        replaced = (*_SAMPLES, *_RIGHTS) if self._with_rights else _SAMPLES
        for table in reversed(TABLES):
            if table in replaced:
                self._connection.execute(table.delete())
        for batch in batches:
            table = schema.metadata.tables[batch.table]
            rows = (dict(zip(batch.columns, row, strict=True)) for row in batch.rows)
            if table is people:
                self._merge_people(list(rows))
            elif table is doors and self._with_rights:
                for row in rows:
                    named = {"name_key": row["name_key"]}
                    door_id = id_of(self._connection, doors, named, name=row["name"])
                    self._door_ids[row["id"]] = door_id
            elif table in replaced:
                kept = [tuple(row.values()) for row in rows if self._adapt(table, row)]
                insert_rows(self._connection, table, batch.columns, kept)
        return drop_calibrations(self._connection, calibrations.c.extractor.in_(self._tainted))

    def _merge_people(self, rows: list[Row]) -> None:
        here = people.select().where(people.c.name_key.in_([row["name_key"] for row in rows]))
        present = {row["name_key"]: row for row in self._connection.execute(here).mappings()}
        for row in rows:
            samples_only = self._erased.get(ledger.pseudonym(self._vault, row["name_key"]))
            self.erased += samples_only is not None
            if samples_only is False:
                self._person_ids[row["id"]] = None
                continue
            if samples_only:
                self._without_samples.add(row["id"])
            self.people += 1
            for day in ("valid_from", "valid_until"):
                row[day] = row[day] and date.fromisoformat(row[day])
            if (now := present.get(row["name_key"])) is None:
                self._connection.execute(people.insert(), row)
                continue
            if now["id"] != row["id"]:
                self._person_ids[row["id"]] = now["id"]
            if now["revoked_at"] is not None:
                self.still_revoked += row["revoked_at"] is None
                row["revoked_at"] = now["revoked_at"]
            if not self._with_rights:
                continue
            fields = ("badge_only", "valid_from", "valid_until", "revoked_at")
            if changes := {field: row[field] for field in fields if row[field] != now[field]}:
                self._connection.execute(people.update().filter_by(id=now["id"]).values(changes))

    def _adapt(self, table: sa.Table, row: Row) -> bool:
        """To the site's ids and keys. False if the row is to be left out."""
        if (owner := row.get("person_id")) is not None:
            row["person_id"] = self._person_ids.get(owner, owner)
            if row["person_id"] is None or (table is templates and owner in self._without_samples):
                return False
            if table is templates:
                data = self._backup_vault.decrypt(row["data"], template_label(owner))
                row["data"] = self._vault.encrypt(data, template_label(row["person_id"]))
        if "door_id" in row:
            row["door_id"] = self._door_ids[row["door_id"]]
        if table is calibrations:
            data = self._backup_vault.decrypt(row["data"], CALIBRATION_LABEL)
            row["data"] = self._vault.encrypt(data, CALIBRATION_LABEL)
        if table is calibration_people and (
            ledger.pseudonym(self._vault, row["name_key"]) in self._erased
        ):
            self._tainted.add(row["extractor"])
            return False
        return True
