"""What the operations on people and units report."""

from datetime import UTC, datetime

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


class PersonRecord(msgspec.Struct, frozen=True):
    """Everything held on a person. Someone known only from a calibration list is not enrolled."""

    person: str
    enrolled_at: datetime | None
    consents: tuple[Consent, ...]
    templates: tuple[StoredTemplate, ...]
    calibrations: tuple[str, ...]  # extractors whose calibration was fitted on this person
    version: int = 1  # of this record as exported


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


def moment(unix_time_s: int) -> datetime:
    return datetime.fromtimestamp(unix_time_s, UTC)
