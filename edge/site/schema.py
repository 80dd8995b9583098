"""The site's tables as the newest migration leaves them. Times are whole seconds of Unix time."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

SCHEMA_REVISION = "0001"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# One row. It rises with each change to templates or calibrations, and matchers watch it.
gallery_state = Table("gallery_state", metadata, Column("generation", BigInteger, nullable=False))

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("enrolled_at", BigInteger, nullable=False),
    sqlite_autoincrement=True,  # an erased person's id never comes to mean someone else
)

consents = Table(
    "consents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("recorded_at", BigInteger, nullable=False),
)

templates = Table(
    "templates",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("consent_id", ForeignKey("consents.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("modality", Text, nullable=False),
    Column("extractor", Text, nullable=False),
    Column("quality", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("digest", LargeBinary, nullable=False),  # SHA-256 of the extractor and the data
    Column("enrolled_at", BigInteger, nullable=False),
    UniqueConstraint("digest", "person_id"),
    sqlite_autoincrement=True,
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("extractor", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Column("from_enrolments", Boolean, nullable=False),  # or else from a list
    Column("fitted_at", BigInteger, nullable=False),
)

# By name, since the people of a list need not be enrolled.
calibration_people = Table(
    "calibration_people",
    metadata,
    Column("name_key", Text, primary_key=True),
    Column("extractor", ForeignKey("calibrations.extractor", ondelete="CASCADE"), primary_key=True),
)

units = Table(
    "units",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False),
    Column("public_key", Text, nullable=False, unique=True),
    Column("admitted_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
    sqlite_autoincrement=True,
)
