"""What a door needs, cut into parcels that are named by their content.

A unit fetches only the parcels that it lacks, and drops those that the index no longer lists. So it
comes into step from any state: after a restore of the site, or a move to another door, as well.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import msgspec

from edge.access.roster import Holder, Roster
from edge.link.messages import MAX_PARCEL_PAGE_BYTES, Fetch, Outcome, Page
from edge.matcher.calibration import Calibration
from edge.matcher.search import Matcher
from edge.query import Query
from edge.site.names import name_key
from edge.template import Template


class Member(msgspec.Struct, frozen=True):
    holder: Holder
    templates: tuple[Template, ...]


class Index(msgspec.Struct, frozen=True):
    door: str
    time_zone: str
    false_accept_rate: float | None
    members: tuple[bytes, ...]  # digests, as are the calibrations
    calibrations: tuple[bytes, ...]


def digest_of(parcel: bytes) -> bytes:
    return hashlib.sha256(parcel).digest()[:16]


def listed_in(index: bytes) -> tuple[bytes, ...]:
    listed = msgspec.msgpack.decode(index, type=Index)
    return listed.members + listed.calibrations


@dataclass(frozen=True)
class DoorParcels:
    """The site and the unit both decide from this, so they cannot disagree."""

    index: bytes  # its digest
    parcels: Mapping[bytes, bytes]  # by digest

    @classmethod
    def pack(
        cls,
        door: str,
        time_zone: str,
        false_accept_rate: float | None,
        members: Iterable[Member],
        calibrations: Iterable[bytes],
    ) -> Self:
        people = {digest_of(parcel): parcel for parcel in map(msgspec.msgpack.encode, members)}
        fits = {digest_of(parcel): parcel for parcel in calibrations}
        listed = Index(door, time_zone, false_accept_rate, tuple(people), tuple(fits))
        index = msgspec.msgpack.encode(listed)
        return cls(digest_of(index), {digest_of(index): index, **people, **fits})

    def page(self, fetch: Fetch) -> Page:
        pieces: list[bytes] = []
        room, offset = MAX_PARCEL_PAGE_BYTES, fetch.offset
        for digest in fetch.digests:
            if (parcel := self.parcels.get(digest)) is None or not room:
                break
            pieces.append(parcel[offset : offset + room])
            if offset + room < len(parcel):
                return Page(tuple(pieces), cut=True)
            room, offset = room - len(pieces[-1]), 0
        return Page(tuple(pieces), cut=False)

    def open(self) -> "DoorPeople":
        """Slow: it builds a matcher."""
        index = msgspec.msgpack.decode(self.parcels[self.index], type=Index)
        members = [msgspec.msgpack.decode(self.parcels[d], type=Member) for d in index.members]
        matcher = Matcher(
            [(member.holder.person, t) for member in members for t in member.templates],
            [Calibration.from_bytes(self.parcels[digest]) for digest in index.calibrations],
            index.false_accept_rate,
        )
        holders = tuple(member.holder for member in members)
        return DoorPeople(Roster(index.door, index.time_zone, holders), matcher)


class DoorPeople:
    def __init__(self, roster: Roster, matcher: Matcher) -> None:
        self.roster = roster
        self._matcher = matcher
        self._names = {name_key(holder.person): holder.person for holder in roster.holders}

    def answer(self, query: Query) -> Outcome:
        if query.claimed is not None:
            if (name := self._names.get(name_key(query.claimed))) is None:
                return Outcome("unknown", None, "not_enrolled")
            query = msgspec.structs.replace(query, claimed=name)
        verdict = self._matcher.answer(query)
        return Outcome(verdict.decision, verdict.person, verdict.reason)
