"""What the operations on people and units report."""

from datetime import UTC, date, datetime
from typing import Any

import msgspec

from edge.template import Modality


class Enrolment(msgspec.Struct, frozen=True):
    person: str  # as first enrolled, which may differ in case from what was typed
    added: int
    already_held: int
    also_enrolled_as: tuple[str, ...]  # others who hold one of the very same samples


class PersonSummary(msgspec.Struct, frozen=True):
    person: str
    samples: int
    enrolled_at: datetime


class Consent(msgspec.Struct, frozen=True):
    text: str
    recorded_at: datetime


class StoredTemplate(msgspec.Struct, frozen=True):
    modality: Modality
    extractor: str
    quality: float
    data: bytes
    enrolled_at: datetime


class Grant(msgspec.Struct, frozen=True):
    door: str
    schedule: str
    person: str | None
    group: str | None


class Access(msgspec.Struct, frozen=True):
    cards: tuple[int, ...] = ()
    groups: tuple[str, ...] = ()
    grants: tuple[Grant, ...] = ()  # their own, and their groups'
    badge_only: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    revoked_at: datetime | None = None


class PersonRecord(msgspec.Struct, frozen=True):
    """Everything held on a person. Someone known only from a calibration list is not enrolled."""

    person: str
    enrolled_at: datetime | None
    consents: tuple[Consent, ...]
    templates: tuple[StoredTemplate, ...]
    calibrations: tuple[str, ...]  # extractors whose calibration was fitted on this person
    access: Access = Access()
    version: int = 1  # of this record as exported

    def without_template_data(self) -> dict[str, Any]:
        shown: dict[str, Any] = msgspec.to_builtins(self)
        for template in shown["templates"]:
            del template["data"]
        return shown


CONFIRMATION_WAIT_S = 3.0  # how long an operator waits for units to confirm an erasure


class Erasure(msgspec.Struct, frozen=True):
    person: str
    samples: int
    calibrations_refitted: tuple[str, ...]
    calibrations_removed: tuple[str, ...]


class UnitRecord(msgspec.Struct, frozen=True):
    unit: str
    key: str
    admitted_at: datetime
    revoked_at: datetime | None
    door: str | None
    in_use: bool  # it has been sent its door's people
    erasure_due: bool  # it may still hold someone who was erased


class DoorRecord(msgspec.Struct, frozen=True):
    door: str
    units: tuple[str, ...]


class GroupRecord(msgspec.Struct, frozen=True):
    group: str
    members: tuple[str, ...]


class Badge(msgspec.Struct, frozen=True):
    card: int
    person: str


def moment(unix_time_s: int) -> datetime:
    return datetime.fromtimestamp(unix_time_s, UTC)
