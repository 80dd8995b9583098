"""People and their templates, calibrations, units, rights and the log."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _gallery()
    _rights()
    _units()
    _log()
    _console()


def _gallery() -> None:
    state = op.create_table(
        "site_state",
        _required("generation", sa.BigInteger()),
        _required("erased_in", sa.BigInteger()),
        _required("clock_at", sa.BigInteger()),
        sa.Column("keyring", sa.LargeBinary()),
        sa.Column("moved_to", sa.Text()),
        sa.Column("settings", sa.Text()),
        sa.Column("log_ends", sa.LargeBinary()),
    )
    op.bulk_insert(state, [{"generation": 0, "erased_in": 0, "clock_at": 0}])
    op.create_table(
        "people",
        *_random_identity("people"),
        *_name("people"),
        _required("name_digest", sa.LargeBinary()),
        _required("enrolled_at", sa.BigInteger()),
        _required("added_in", sa.BigInteger()),
        _required("badge_only", sa.Boolean()),
        sa.Column("valid_from", sa.Date()),
        sa.Column("valid_until", sa.Date()),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.UniqueConstraint("name_digest", name="uq_people_name_digest"),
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


def _rights() -> None:
    for table in ("doors", "person_groups"):
        op.create_table(table, *_identity(table), *_name(table), sqlite_autoincrement=True)
    op.create_table(
        "memberships",
        _owner("memberships", "group_id", "person_groups.id", index=False),
        _owner("memberships", "person_id", "people.id"),
        sa.PrimaryKeyConstraint("group_id", "person_id", name="pk_memberships"),
    )
    op.create_table(
        "grants",
        *_identity("grants"),
        _owner("grants", "door_id", "doors.id"),
        _owner("grants", "person_id", "people.id", nullable=True),
        _owner("grants", "group_id", "person_groups.id", nullable=True),
        _required("schedule", sa.Text()),
    )
    op.create_table(
        "badges",
        *_identity("badges"),
        _owner("badges", "person_id", "people.id"),
        _required("card", sa.Text()),
        sa.UniqueConstraint("card", name="uq_badges_card"),
    )


def _units() -> None:
    door = sa.ForeignKey("doors.id", name="fk_units_door_id", ondelete="SET NULL")
    op.create_table(
        "units",
        *_identity("units"),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("public_key", sa.Text()),
        _required("admitted_at", sa.BigInteger()),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.Column("door_id", sa.Integer(), door),
        _required("in_use", sa.Boolean()),
        sa.Column("erasure_due", sa.BigInteger()),
        sa.UniqueConstraint("public_key", name="uq_units_public_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "invitations",
        _required("public_key", sa.Text()),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("door", sa.Text()),
        _required("expires_at", sa.BigInteger()),
        sa.Column("used_by", sa.Text()),
        sa.PrimaryKeyConstraint("public_key", name="pk_invitations"),
    )
    op.create_table(
        "changes",
        sa.Column("generation", sa.BigInteger(), nullable=False, autoincrement=False),
        _required("token", sa.BigInteger()),
        sa.Column("people", sa.Text()),
        sa.PrimaryKeyConstraint("generation", name="pk_changes"),
    )
    op.create_table(
        "door_enrolments",
        *_random_identity("door_enrolments"),
        _owner("door_enrolments", "door_id", "doors.id", index=False),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("consent", sa.Text()),
        _required("override", sa.Boolean()),
        _required("operator", sa.Text()),
        _required("expires_at", sa.BigInteger()),
        _required("samples", sa.Integer()),
        sa.Column("needs", sa.Text()),
        sa.Column("refusal", sa.Text()),
        sa.UniqueConstraint("door_id", name="uq_door_enrolments_door_id"),
    )


def _log() -> None:
    op.create_table(
        "log",
        # SQLite keeps rows in the order of an INTEGER key, which has 64 bits there.
        _required("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        _required("recorded_at", sa.BigInteger()),
        sa.Column("time", sa.BigInteger()),
        _required("kind", sa.Text()),
        _required("reason", sa.Text()),
        sa.Column("door", sa.Text()),
        _required("source", sa.Text()),
        sa.Column("detail", sa.Text()),
        _required("erased", sa.Boolean()),
        sa.Column("person_id", sa.BigInteger()),
        sa.Column("card_id", sa.Integer()),
        _required("digest", sa.LargeBinary()),
        _required("seal", sa.LargeBinary()),
        sa.Column("place", sa.BigInteger(), nullable=False, index=True),
        sa.PrimaryKeyConstraint("number", name="pk_log"),
    )
    for column in ("kind", "reason", "person_id", "card_id"):
        op.create_index(f"ix_log_{column}", "log", [column, "number"])
    op.create_table(
        "log_topics",
        *_identity("log_topics"),
        _required("digest", sa.LargeBinary()),
        _required("kind", sa.Text()),
        _required("reason", sa.Text()),
        sa.Column("door", sa.Text()),
        _required("words", sa.Text()),
        sa.UniqueConstraint("digest", name="uq_log_topics_digest"),
    )
    op.create_table(
        "log_hours",
        sa.Column("hour", sa.BigInteger(), nullable=False, autoincrement=False),
        _required("first", sa.BigInteger()),
        _required("last", sa.BigInteger()),
        sa.PrimaryKeyConstraint("hour", name="pk_log_hours"),
    )
    op.create_table(
        "erasures",
        _required("id", sa.LargeBinary()),
        _required("who", sa.LargeBinary()),
        _required("samples_only", sa.Boolean()),
        sa.PrimaryKeyConstraint("id", name="pk_erasures"),
    )
    op.create_table(
        "logged_cards",
        *_identity("logged_cards"),
        _required("card", sa.Text()),
        sa.UniqueConstraint("card", name="uq_logged_cards_card"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "streams",
        _required("id", sa.LargeBinary()),
        _required("position", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_streams"),
    )


def _console() -> None:
    for table, secret in (
        ("operators", _required("password_hash", sa.Text())),
        ("api_tokens", _required("digest", sa.LargeBinary())),
    ):
        op.create_table(
            table,
            *_identity(table),
            *_name(table),
            _required("role", sa.Text()),
            _required("added_at", sa.BigInteger()),
            secret,
            sqlite_autoincrement=True,
        )
    op.create_table(
        "operator_sessions",
        _required("digest", sa.LargeBinary()),
        _owner("operator_sessions", "operator_id", "operators.id", index=False),
        _required("expires_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("digest", name="pk_operator_sessions"),
    )
    op.create_table(
        "webhooks",
        *_identity("webhooks"),
        *_name("webhooks"),
        _required("target", sa.LargeBinary()),
        _required("told_through", sa.BigInteger()),
        _required("attempts", sa.Integer()),
        _required("due_at", sa.BigInteger()),
        sa.Column("failure", sa.Text()),
        sqlite_autoincrement=True,
    )


def _required(name: str, kind: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _identity(table: str) -> tuple[sa.Column[int], sa.PrimaryKeyConstraint]:
    return _required("id", sa.Integer()), sa.PrimaryKeyConstraint("id", name=f"pk_{table}")


def _random_identity(table: str) -> tuple[sa.Column[int], sa.PrimaryKeyConstraint]:
    column = sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False)
    return column, sa.PrimaryKeyConstraint("id", name=f"pk_{table}")


def _name(table: str) -> tuple[sa.Column[str], sa.Column[str], sa.UniqueConstraint]:
    unique = sa.UniqueConstraint("name_key", name=f"uq_{table}_name_key")
    return _required("name", sa.Text()), _required("name_key", sa.Text()), unique


def _owner(
    table: str, name: str, target: str, nullable: bool = False, index: bool = True
) -> sa.Column[int]:
    key = sa.ForeignKey(target, name=f"fk_{table}_{name}", ondelete="CASCADE")
    kind = sa.BigInteger() if target == "people.id" else sa.Integer()
    return sa.Column(name, kind, key, nullable=nullable, index=index)
