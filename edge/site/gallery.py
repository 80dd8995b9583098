"""The templates and calibrations that a matcher is built from."""

import time
from collections.abc import Iterable, Sequence

import msgspec
import sqlalchemy as sa

from edge.matcher.calibration import Calibration, calibrate
from edge.matcher.search import Matcher
from edge.site.database import Database
from edge.site.errors import SiteError
from edge.site.names import name_key
from edge.site.schema import calibration_people, calibrations, gallery_state, people, templates
from edge.template import Template

Sample = tuple[str, Template]  # a person's name and one of their templates


class Fitted(msgspec.Struct, frozen=True):
    """What one calibration was fitted on."""

    extractor: str
    people: int
    samples: int


class Gallery:
    def __init__(self, database: Database) -> None:
        self._database = database

    def generation(self) -> int:
        """Changes whenever `matcher` would give a different matcher."""
        with self._database.reading() as connection:
            return int(connection.execute(sa.select(gallery_state.c.generation)).scalar_one())

    def matcher(self, false_accept_rate: float | None = None) -> Matcher:
        with self._database.reading() as connection:
            enrolled = _enrolled(connection)
            stored = connection.scalars(sa.select(calibrations.c.data)).all()
        return Matcher(enrolled, map(Calibration.from_bytes, stored), false_accept_rate)

    def calibrate_on_enrolments(self, extractors: Iterable[str] | None = None) -> list[Fitted]:
        """Fits on the site's own people, for every extractor or for those named."""
        with self._database.reading() as connection:
            samples = _enrolled(connection)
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
            enrolled = set(connection.scalars(sa.select(people.c.name_key)))
            if from_enrolments and not enrolled.issuperset(key for key, _ in keyed):
                raise SiteError("someone was erased while calibrating; calibrate again")
            for fit in fits:
                keys = [key for key, template in keyed if template.extractor == fit.extractor]
                _store(connection, fit, set(keys), from_enrolments)
                fitted.append(Fitted(fit.extractor, len(set(keys)), len(keys)))
            mark_changed(connection)
        return fitted


def mark_changed(connection: sa.Connection) -> None:
    connection.execute(gallery_state.update().values(generation=gallery_state.c.generation + 1))


def _enrolled(connection: sa.Connection) -> list[Sample]:
    columns = templates.c["modality", "extractor", "quality", "data"]
    query = sa.select(people.c.name, *columns).join_from(people, templates)
    rows = connection.execute(query.order_by(templates.c.id))
    return [(name, Template(*fields)) for name, *fields in rows]


def _store(
    connection: sa.Connection, fit: Calibration, name_keys: set[str], from_enrolments: bool
) -> None:
    connection.execute(calibrations.delete().where(calibrations.c.extractor == fit.extractor))
    connection.execute(
        calibrations.insert().values(
            extractor=fit.extractor,
            data=fit.to_bytes(),
            from_enrolments=from_enrolments,
            fitted_at=int(time.time()),
        )
    )
    connection.execute(
        calibration_people.insert(),
        [{"extractor": fit.extractor, "name_key": key} for key in name_keys],
    )
