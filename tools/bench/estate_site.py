"""A made-up estate: entrances that everybody may use, and as many doors that one team may."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from edge.link.keys import KeyPair
from edge.site import schema
from edge.site.bulk import insert_rows
from edge.site.gallery import template_label
from edge.site.lookup import door_named, find_or_add
from edge.site.names import name_digest
from edge.site.state import mark_changed
from edge.site.store import Site
from tools.bench.synthetic_faces import SyntheticFaces

GUARDS = "Guards"  # may use every door, and are in every copy
_GUARD_COUNT = 20


@dataclass(frozen=True)
class Post:
    keys: KeyPair
    people: range  # who come to its door


def build_estate(site: Site, faces: SyntheticFaces, units: int) -> list[Post]:
    """Rows go in by the table, since enrolling so many one by one takes minutes."""
    everybody = range(len(faces.vectors))
    team = len(everybody) // units
    posts = [
        Post(KeyPair.generate(), everybody[n * team : (n + 1) * team] if n % 2 else everybody)
        for n in range(units)
    ]
    now = int(time.time())
    with site.database.writing(lengthy=True) as connection:

        def insert(table: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
            insert_rows(connection, schema.metadata.tables[table], columns.split(), rows)

        names = list(enumerate(map(faces.name, everybody), 1))
        insert(
            "people",
            "id name name_key name_digest enrolled_at added_in badge_only",
            [(own, name, name, name_digest(name), now, 0, False) for own, name in names],
        )
        insert("consents", "person_id text recorded_at", [(n, "made up", now) for n, _ in names])
        insert("badges", "person_id card", [(own, str(own)) for own, _ in names])
        insert(
            "templates",
            "person_id consent_id modality extractor quality enrolled_at data digest",
            [
                (
                    *(own, own, face.modality, face.extractor, face.quality, now),
                    site.vault.encrypt(face.data, template_label(own)),
                    site.vault.digest(face.data),
                )
                for own, (_, face) in enumerate(faces.enrolled(), 1)
            ],
        )

        def group(name: str, people: range) -> int:
            own = find_or_add(connection, schema.groups, name).id
            insert("memberships", "group_id person_id", [(own, n + 1) for n in people])
            return own

        guards, staff = group(GUARDS, everybody[:_GUARD_COUNT]), group("Everybody", everybody)
        for number, post in enumerate(posts):
            name = site.units.admit_within(connection, f"Door {number}", post.keys.public, None)
            door = door_named(connection, name).id
            users = group(f"Team {number}", post.people) if number % 2 else staff
            rights = [(door, own, "always") for own in (guards, users)]
            insert("grants", "door_id group_id schedule", rights)
        connection.execute(schema.units.update().values(in_use=True))
        mark_changed(connection)
    return posts
