"""The site's side of a door's copy: its parcels, kept current one person at a time."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from edge.site.parcels import Index, Member, digest_of

SHELVES = 64


class Common(NamedTuple):
    """What all doors are told."""

    time_zone: str
    false_accept_rate: float | None
    calibrations: Mapping[bytes, bytes]  # by digest


class Shelves:
    """One thread changes it. Any may read `index` and `parcel`, which follow `publish`."""

    def __init__(self) -> None:
        self.index = b""
        self._digests: list[dict[int, bytes]] = [{} for _ in range(SHELVES)]  # by person
        self._members: dict[bytes, Member] = {}
        self._shelves = [b""] * SHELVES
        self._changed: set[int] = set()
        self._lists: Mapping[bytes, bytes] = {}  # every parcel that is not a person

    def parcel(self, digest: bytes) -> bytes | None:
        member = self._members.get(digest)
        return msgspec.msgpack.encode(member) if member else self._lists.get(digest)

    def put(self, person: int, member: Member | None) -> None:
        shelf = person % SHELVES
        digest = member and digest_of(msgspec.msgpack.encode(member))
        if (old := self._digests[shelf].get(person)) == digest:
            return
        self._changed.add(shelf)
        if old:
            del self._digests[shelf][person], self._members[old]
        if member and digest:
            self._digests[shelf][person], self._members[digest] = digest, member

    def publish(self, door: str, common: Common, partial: bool) -> None:
        while self._changed:
            shelf = self._changed.pop()
            self._shelves[shelf] = b"".join(sorted(self._digests[shelf].values()))
        shelves = {digest_of(shelf): shelf for shelf in self._shelves if shelf}
        time_zone, rate, calibrations = common
        index = msgspec.msgpack.encode(
            Index(door, time_zone, rate, tuple(calibrations), tuple(shelves), partial)
        )
        self._lists = {digest_of(index): index, **calibrations, **shelves}
        self.index = digest_of(index)
