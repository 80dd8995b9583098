"""Enrolling people, showing what is held on them, and erasing it."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import sqlalchemy as sa

from edge.matcher.calibration import CalibrationError
from edge.site.database import Database
from edge.site.errors import NotFoundError, SiteError
from edge.site.gallery import Gallery, mark_changed
from edge.site.names import name_key, tidy_name
from edge.site.records import (
    Consent,
    Enrolment,
    Erasure,
    PersonRecord,
    PersonSummary,
    StoredTemplate,
    moment,
)
from edge.site.schema import calibration_people, calibrations, consents, people, templates
from edge.template import Template

MAX_CONSENT_CHARACTERS = 10_000


def tidy_consent(text: str) -> str:
    """The consent record as stored."""
    if len(text) > MAX_CONSENT_CHARACTERS:
        raise SiteError(f"the consent record is longer than {MAX_CONSENT_CHARACTERS} characters")
    if not name_key(text):
        raise SiteError("the consent record is blank; say how and when the person agreed")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise SiteError("the consent record is not UTF-8") from None
    return text.strip()


class People:
    def __init__(self, database: Database, gallery: Gallery) -> None:
        self._database = database
        self._gallery = gallery

    def enroll(self, person: str, samples: Sequence[Template], consent: str) -> Enrolment:
        """Adds the person if new, the consent if new, and the samples not yet held: all or none."""
        name, consent, now = tidy_name(person), tidy_consent(consent), int(time.time())
        if not samples:
            raise SiteError(f"there is no sample to enrol {name} from")
        by_digest = {_digest(sample): sample for sample in samples}
        with self._database.writing() as connection:
            person_id = _id_of(
                connection, people, {"name_key": name_key(name)}, name=name, enrolled_at=now
            )
            consent_id = _id_of(
                connection, consents, {"person_id": person_id, "text": consent}, recorded_at=now
            )
            holders = connection.execute(
                sa.select(people.c.id, people.c.name, templates.c.digest)
                .join_from(people, templates)
                .where(templates.c.digest.in_(by_digest))
            ).all()
            held = {row.digest for row in holders if row.id == person_id}
            owner = {"person_id": person_id, "consent_id": consent_id, "enrolled_at": now}
            rows = [
                {**owner, **msgspec.structs.asdict(sample), "digest": digest}
                for digest, sample in by_digest.items()
                if digest not in held
            ]
            if rows:
                connection.execute(templates.insert(), rows)
                mark_changed(connection)
            name = connection.scalars(sa.select(people.c.name).filter_by(id=person_id)).one()
        others = sorted({row.name for row in holders if row.id != person_id})
        return Enrolment(name, len(rows), len(held), tuple(others))

    def enrolled_name(self, person: str) -> str:
        """The name as the gallery spells it."""
        with self._database.reading() as connection:
            query = sa.select(people.c.name).filter_by(name_key=name_key(person))
            name: str | None = connection.scalar(query)
        if name is None:
            raise _not_found(person)
        return name

    def summaries(self) -> list[PersonSummary]:
        query = (
            sa.select(people.c.name, sa.func.count(templates.c.id), people.c.enrolled_at)
            .outerjoin_from(people, templates)
            .group_by(people.c.id)
            .order_by(people.c.name_key)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [PersonSummary(name, samples, moment(at)) for name, samples, at in rows]

    def record(self, person: str) -> PersonRecord:
        with self._database.reading() as connection:
            return _record(connection, person)

    def forget(self, person: str) -> Erasure:
        """Erases the person, and every calibration fitted on them.

        A calibration from the site's own enrolments is fitted again on those who remain.
        """
        with self._database.writing() as connection:
            record = _record(connection, person)
            tainted = calibrations.c.extractor.in_(record.calibrations)
            own = connection.scalars(
                sa.select(calibrations.c.extractor).where(tainted, calibrations.c.from_enrolments)
            ).all()
            connection.execute(calibrations.delete().where(tainted))
            connection.execute(people.delete().filter_by(name_key=name_key(person)))
            mark_changed(connection)
        self._database.scrub()
        refitted: tuple[str, ...] = ()
        if own:
            with suppress(CalibrationError):  # too few people remain
                refitted = tuple(f.extractor for f in self._gallery.calibrate_on_enrolments(own))
        removed = tuple(name for name in record.calibrations if name not in refitted)
        return Erasure(record.person, len(record.templates), refitted, removed)


def _record(connection: sa.Connection, person: str) -> PersonRecord:
    key = name_key(person)
    fitted_on = tuple(
        connection.scalars(sa.select(calibration_people.c.extractor).filter_by(name_key=key))
    )
    row = connection.execute(people.select().filter_by(name_key=key)).first()
    if row is None:
        if not fitted_on:
            raise _not_found(person)
        return PersonRecord(tidy_name(person), None, (), (), fitted_on)
    agreed = connection.execute(
        consents.select().filter_by(person_id=row.id).order_by(consents.c.id)
    )
    held = connection.execute(
        templates.select().filter_by(person_id=row.id).order_by(templates.c.id)
    )
    return PersonRecord(
        row.name,
        moment(row.enrolled_at),
        tuple(Consent(consent.text, moment(consent.recorded_at)) for consent in agreed),
        tuple(
            StoredTemplate(t.modality, t.extractor, t.quality, t.data, moment(t.enrolled_at))
            for t in held
        ),
        fitted_on,
    )


def _id_of(
    connection: sa.Connection, table: sa.Table, identity: dict[str, object], **if_new: object
) -> int:
    """The id of the row with that identity, which is inserted if there is none."""
    query = sa.select(table.c.id).filter_by(**identity)
    if connection.scalar(query) is None:
        connection.execute(table.insert().values(**identity, **if_new))
    return int(connection.scalars(query).one())


def _digest(template: Template) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode((template.extractor, template.data))).digest()


def _not_found(person: str) -> NotFoundError:
    return NotFoundError(f"nobody named {person!r} is enrolled")
