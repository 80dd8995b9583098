"""People, consents, templates, calibrations and units."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    state = op.create_table("gallery_state", _required("generation", sa.BigInteger()))
    op.bulk_insert(state, [{"generation": 0}])
    op.create_table(
        "people",
        *_identity("people"),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("enrolled_at", sa.BigInteger()),
        sa.UniqueConstraint("name_key", name="uq_people_name_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "consents",
        *_identity("consents"),
        _owner("consents", "person_id", "people.id"),
        _required("text", sa.Text()),
        _required("recorded_at", sa.BigInteger()),
    )
    op.create_table(
        "templates",
        *_identity("templates"),
        _owner("templates", "person_id", "people.id"),
        _owner("templates", "consent_id", "consents.id"),
        _required("modality", sa.Text()),
        _required("extractor", sa.Text()),
        _required("quality", sa.Double()),
        _required("data", sa.LargeBinary()),
        _required("digest", sa.LargeBinary()),
        _required("enrolled_at", sa.BigInteger()),
        sa.UniqueConstraint("digest", "person_id", name="uq_templates_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "calibrations",
        _required("extractor", sa.Text()),
        _required("data", sa.LargeBinary()),
        _required("from_enrolments", sa.Boolean()),
        _required("fitted_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("extractor", name="pk_calibrations"),
    )
    op.create_table(
        "calibration_people",
        _required("name_key", sa.Text()),
        _required("extractor", sa.Text()),
        sa.PrimaryKeyConstraint("name_key", "extractor", name="pk_calibration_people"),
        sa.ForeignKeyConstraint(
            ["extractor"],
            ["calibrations.extractor"],
            name="fk_calibration_people_extractor",
            ondelete="CASCADE",
        ),
    )
    op.create_table(
        "units",
        *_identity("units"),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("public_key", sa.Text()),
        _required("admitted_at", sa.BigInteger()),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.UniqueConstraint("public_key", name="uq_units_public_key"),
        sqlite_autoincrement=True,
    )


def _required(name: str, kind: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _identity(table: str) -> tuple[sa.Column[int], sa.PrimaryKeyConstraint]:
    return _required("id", sa.Integer()), sa.PrimaryKeyConstraint("id", name=f"pk_{table}")


def _owner(table: str, name: str, target: str) -> sa.Column[int]:
    key = sa.ForeignKey(target, name=f"fk_{table}_{name}", ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), key, nullable=False, index=True)
