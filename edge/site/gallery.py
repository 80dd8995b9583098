"""The templates and calibrations that a matcher is built from."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from edge.matcher.calibration import Calibration, calibrate
from edge.matcher.search import Matcher
from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.log.book import Logbook
from edge.site.names import name_key
from edge.site.schema import calibration_people, calibrations, people, templates
from edge.site.state import mark_changed, read_state
from edge.site.vault import Vault
from edge.template import Template

Sample = tuple[str, Template]  # a person's name and one of their templates

CALIBRATION_LABEL = "a calibration"


class Fitted(msgspec.Struct, frozen=True):
    """What one calibration was fitted on."""

    extractor: str
    people: int
    samples: int


class Gallery:
    def __init__(self, database: Database, vault: Vault, log: Logbook) -> None:
        self._database = database
        self._vault = vault
        self._log = log

    def generation(self) -> int:
        """Changes whenever `matcher` would give a different matcher."""
        with self._database.reading() as connection:
            return read_state(connection).generation

    def matcher(self, false_accept_rate: float | None = None) -> Matcher:
        """Of everyone enrolled, whatever their rights."""
        with self._database.reading() as connection:
            enrolled = self.samples(connection)
            stored = self.calibrations(connection)
        return Matcher(enrolled, map(Calibration.from_bytes, stored), false_accept_rate)

    def samples(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[Sample]:
        query = sa.select(people.c.name, templates).join_from(people, templates).where(*where)
        rows = connection.execute(query.order_by(templates.c.id))
        return [(row.name, self.template_of(row)) for row in rows]

    def template_of(self, row: sa.Row[Any]) -> Template:
        data = self._vault.decrypt(row.data, template_label(row.person_id))
        return Template(row.modality, row.extractor, row.quality, data)

    def calibrations(
        self, connection: sa.Connection, extractors: Iterable[str] | None = None
    ) -> list[bytes]:
        query = sa.select(calibrations.c.data).order_by(calibrations.c.extractor)
        if extractors is not None:
            query = query.where(calibrations.c.extractor.in_(extractors))
        return [self._vault.decrypt(data, CALIBRATION_LABEL) for data in connection.scalars(query)]

    def calibrate_on_enrolments(self, extractors: Iterable[str] | None = None) -> list[Fitted]:
        """Fits on the site's own people, for every extractor or for those named."""
        with self._database.reading() as connection:
            samples = self.samples(connection)
        if extractors is not None:
            wanted = set(extractors)
            samples = [sample for sample in samples if sample[1].extractor in wanted]
        return self._fit(samples, from_enrolments=True)

    def calibrate_on(self, samples: Sequence[Sample]) -> list[Fitted]:
        """Fits on people who need not be enrolled. Their templates are not kept."""
        return self._fit(samples, from_enrolments=False)

    def _fit(self, samples: Sequence[Sample], from_enrolments: bool) -> list[Fitted]:
        keyed = [(name_key(name), template) for name, template in samples]
        fits = calibrate(keyed)  # slow, so no lock is held
        fitted = []
        with self._database.writing() as connection:
            enrolled = set(connection.scalars(sa.select(people.c.name_key).join(templates)))
            if from_enrolments and not enrolled.issuperset(key for key, _ in keyed):
                raise SiteError("someone was erased while calibrating; calibrate again")
            for fit in fits:
                keys = [key for key, template in keyed if template.extractor == fit.extractor]
                data = self._vault.encrypt(fit.to_bytes(), CALIBRATION_LABEL)
                _store(connection, fit.extractor, data, set(keys), from_enrolments)
                self._log.note(connection, "calibrated", detail=fit.extractor)
                fitted.append(Fitted(fit.extractor, len(set(keys)), len(keys)))
            mark_changed(connection, ())
        return fitted


def template_label(person_id: int) -> str:
    """Binds a template to its owner, so that moving the row to someone else makes it unreadable."""
    return f"a template of person {person_id}"


def _store(
    connection: sa.Connection,
    extractor: str,
    data: bytes,
    name_keys: set[str],
    from_enrolments: bool,
) -> None:
    connection.execute(calibrations.delete().where(calibrations.c.extractor == extractor))
    connection.execute(
        calibrations.insert().values(
            extractor=extractor,
            data=data,
            from_enrolments=from_enrolments,
            fitted_at=int(time.time()),
        )
    )
    connection.execute(
        calibration_people.insert(),
        [{"extractor": extractor, "name_key": key} for key in name_keys],
    )
