"""The site's tables as the newest migration leaves them. Times are whole seconds of Unix time."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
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

# One row.
site_state = Table(
    "site_state",
    metadata,
    # Rises with each change to people, rights, templates or calibrations; matchers watch it.
    Column("generation", BigInteger, nullable=False),
    Column("erased_in", BigInteger, nullable=False),  # the generation of the latest erasure
    Column("clock_at", BigInteger, nullable=False),  # it is at least this late
    Column("keyring", LargeBinary),  # encrypted with the data key
    Column("moved_to", Text),  # set in the database that the site has left
    Column("settings", Text),  # JSON
    Column("log_ends", LargeBinary),  # encrypted
)

# The latest generations, by which matchers follow the site.
changes = Table(
    "changes",
    metadata,
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("token", BigInteger, nullable=False),  # random
    Column("people", Text),  # their ids, in JSON; NULL when anyone may have changed
)

people = Table(
    "people",
    metadata,
    # Random, so that what the log keeps of an erased person never comes to mean someone else.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("name_digest", LargeBinary, nullable=False, unique=True),
    Column("enrolled_at", BigInteger, nullable=False),
    Column("added_in", BigInteger, nullable=False),  # a generation
    Column("badge_only", Boolean, nullable=False),
    Column("valid_from", Date),
    Column("valid_until", Date),
    Column("revoked_at", BigInteger),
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
    Column("data", LargeBinary, nullable=False),  # encrypted
    Column("digest", LargeBinary, nullable=False),  # keyed, of the extractor and the data
    Column("enrolled_at", BigInteger, nullable=False),
    UniqueConstraint("digest", "person_id"),
    sqlite_autoincrement=True,
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("extractor", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),  # encrypted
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
    Column("door_id", ForeignKey("doors.id", ondelete="SET NULL")),
    Column("in_use", Boolean, nullable=False),  # it has been sent its door's people
    Column("erasure_due", BigInteger),  # the generation of the first that it has not confirmed
    sqlite_autoincrement=True,
)

invitations = Table(
    "invitations",
    metadata,
    Column("public_key", Text, primary_key=True),  # of the pair that the code gives
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False),
    Column("door", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Column("used_by", Text),  # a unit's public key
)

doors, groups = (
    Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("name_key", Text, nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
    for name in ("doors", "person_groups")
)

memberships = Table(
    "memberships",
    metadata,
    Column("group_id", ForeignKey("person_groups.id", ondelete="CASCADE"), primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), primary_key=True, index=True),
)

# To a person or to a group.
grants = Table(
    "grants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("door_id", ForeignKey("doors.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), index=True),
    Column("group_id", ForeignKey("person_groups.id", ondelete="CASCADE"), index=True),
    Column("schedule", Text, nullable=False),
)

badges = Table(
    "badges",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("card", Text, nullable=False, unique=True),  # decimal; 64 bits overflow a BIGINT
)

door_enrolments = Table(
    "door_enrolments",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),  # random
    Column("door_id", ForeignKey("doors.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False),
    Column("consent", Text, nullable=False),
    Column("override", Boolean, nullable=False),
    Column("operator", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),  # renewed while the operator waits
    Column("samples", Integer, nullable=False),
    Column("needs", Text),  # JSON; NULL until the unit has spoken
    Column("refusal", Text),
)

operators, api_tokens = (
    Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("name_key", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("added_at", BigInteger, nullable=False),
        secret,
        sqlite_autoincrement=True,
    )
    for name, secret in (
        ("operators", Column("password_hash", Text, nullable=False)),
        ("api_tokens", Column("digest", LargeBinary, nullable=False)),
    )
)

operator_sessions = Table(
    "operator_sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("operator_id", ForeignKey("operators.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("target", LargeBinary, nullable=False),  # encrypted
    Column("told_through", BigInteger, nullable=False),  # the number of a log entry
    Column("attempts", Integer, nullable=False),  # at the next alarm
    Column("due_at", BigInteger, nullable=False),
    Column("failure", Text),
    sqlite_autoincrement=True,
)

# Names and card numbers stay in small tables of their own, which an erasure can rewrite.
log = Table(
    "log",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("recorded_at", BigInteger, nullable=False),
    Column("time", BigInteger),  # NULL when no clock could be trusted
    Column("kind", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("door", Text),
    Column("source", Text, nullable=False),  # a unit or an operator
    Column("detail", Text),
    Column("erased", Boolean, nullable=False),
    Column("person_id", BigInteger),
    Column("card_id", Integer),
    Column("digest", LargeBinary, nullable=False),
    Column("seal", LargeBinary, nullable=False),
    Column("place", BigInteger, nullable=False, index=True),  # see log/index.py
    *(Index(f"ix_log_{c}", c, "number") for c in ("kind", "reason", "person_id", "card_id")),
)

log_topics = Table(
    "log_topics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("door", Text),
    Column("words", Text, nullable=False),
)

log_hours = Table(
    "log_hours",
    metadata,
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("first", BigInteger, nullable=False),
    Column("last", BigInteger, nullable=False),
)

erasures = Table(
    "erasures",
    metadata,
    Column("id", LargeBinary, primary_key=True),  # random
    Column("who", LargeBinary, nullable=False),  # a keyed digest of the name
    Column("samples_only", Boolean, nullable=False),
)

logged_cards = Table(
    "logged_cards",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("card", Text, nullable=False, unique=True),
    sqlite_autoincrement=True,
)

# The last event logged from each run of a unit.
streams = Table(
    "streams",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("position", BigInteger, nullable=False),
)
