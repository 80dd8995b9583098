"""The site's tables as a whole."""

import sqlalchemy as sa

from edge.site import schema

TABLES = schema.metadata.sorted_tables  # each after those that it refers to

# What is open for a short while must not be opened again by a restore.
TRANSIENT = (schema.door_enrolments, schema.invitations, schema.operator_sessions)


def is_empty(connection: sa.Connection) -> bool:
    """Also true of a site that has only been opened, and of one that has moved away."""
    return not any(
        connection.scalar(sa.select(sa.exists().select_from(table)))
        for table in TABLES
        if table is not schema.site_state
    )
