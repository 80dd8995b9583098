"""Decides whose evidence stands at the door, and which sensors' sightings are the same person.

The sensors share no coordinates, so sightings are joined only while there can be no doubt: each
sensor has seen one person and nobody else, at the same time. Otherwise one sensor speaks alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from edge.access.evidence import WALKING, Evidence
from edge.face.liveness import Liveness
from edge.template import Template
from edge.unit.sighting import Sighting
from hal.frames import SensorKind

# The last metre is out of a walk sensor's view, and people take a moment to find their badge.
WALK_KEPT_S = 4.0
_REPORT_TRUSTED_S = 1.0  # a sensor silent for longer is at fault, and its people may have gone
HANDOVER_S = 1.0  # from leaving one sensor's view to entering another's
_WHOLE_WALK_QUALITY = 0.9  # further steps add little
_WALK_OVER_S = 0.6  # without a new template; a walker's are made anew four times a second
_CLEARLY_NEARER = 1.4  # in share of the picture


@dataclass
class _Person:
    sighting: Sighting
    first_s: float
    last_s: float
    changed_s: float  # when the walk's templates last did
    alone: bool = True  # nobody else was in this sensor's view meanwhile
    present: bool = True
    admitted: bool = False

    def walk_growing(self, now_s: float) -> bool:
        short = any(one.quality < _WHOLE_WALK_QUALITY for one in _walk(self.sighting))
        return short and self.present and now_s - self.changed_s < _WALK_OVER_S


@dataclass
class Approach:
    """Not thread-safe. Times are those of one monotonic clock, whatever the frames carry."""

    _seen: dict[SensorKind, dict[int, _Person]] = field(default_factory=dict)
    _members: frozenset[tuple[SensorKind, int]] = frozenset()
    _visitor: int = 0

    def update(self, sensor: SensorKind, in_view: Sequence[Sighting], now_s: float) -> None:
        """Takes a pipeline's `in_view()`."""
        people = self._seen.setdefault(sensor, {})
        for person in people.values():
            person.present = False
        for sighting in in_view:
            person = people.setdefault(sighting.track, _Person(sighting, now_s, now_s, now_s))
            if _walk(sighting) != _walk(person.sighting):
                person.changed_s = now_s
            person.sighting, person.last_s, person.present = sighting, now_s, True
            person.alone &= len(in_view) == 1
        self._forget_old(now_s)

    def lose(self, sensor: SensorKind) -> None:
        """The sensor is at fault, so who is at the door is no longer known through it."""
        self._seen.pop(sensor, None)

    def admit(self) -> None:
        """The latest evidence opened the door; its owner no longer stands in the next one's way."""
        for sensor, track in self._members:
            if person := self._seen.get(sensor, {}).get(track):
                person.admitted = True

    @property
    def disputed(self) -> bool:
        """A sensor has seen more than one of the people who may be at the door."""
        return not all(self._undisputed(sensor) for sensor in self._seen)

    def evidence(self, now_s: float) -> Evidence | None:
        """None when nobody is there, or when it is not clear who is first."""
        self._forget_old(now_s)
        kinds: tuple[SensorKind, ...] = ("face", "lidar", "camera")
        firsts = {kind: person for kind in kinds if (person := self._first(kind))}
        if not firsts:
            return None
        lead_kind, lead = next(iter(firsts.items()))
        joined = {lead_kind: lead}
        if not self.disputed:
            # Whoever walks into view while a face is already at the door is behind that person.
            latest_s = lead.first_s + HANDOVER_S if lead_kind == "face" else math.inf
            joined |= {k: p for k, p in firsts.items() if _met(p, lead) and p.first_s <= latest_s}
        members = frozenset((kind, person.sighting.track) for kind, person in joined.items())
        if not (self._members and (members >= self._members or members <= self._members)):
            self._visitor += 1
            self._members = frozenset()
        self._members |= members
        templates = tuple(t for kind, person in joined.items() for t in _usable(kind, person))
        growing = any(person.walk_growing(now_s) for person in joined.values())
        return Evidence(self._visitor, templates, _face_refusal(joined.get("face")), growing)

    def _waiting(self, sensor: SensorKind) -> list[_Person]:
        people = self._seen.get(sensor, {}).values()
        return [person for person in people if person.present or not person.admitted]

    def _undisputed(self, sensor: SensorKind) -> bool:
        people = self._waiting(sensor)
        return len(people) <= 1 and all(person.alone for person in people)

    def _first(self, sensor: SensorKind) -> _Person | None:
        people = sorted(self._waiting(sensor), key=lambda person: -person.sighting.prominence)
        if len(people) > 1:
            # Whoever has just left the view may be at the door, ahead of those still in it.
            lead = people[0].sighting.prominence > _CLEARLY_NEARER * people[1].sighting.prominence
            if not lead:
                return None
        return people[0] if people else None

    def _forget_old(self, now_s: float) -> None:
        for sensor, people in self._seen.items():
            kept_s = 0.0 if sensor == "face" else WALK_KEPT_S
            self._seen[sensor] = {
                track: person
                for track, person in people.items()
                if now_s - person.last_s < (_REPORT_TRUSTED_S if person.present else kept_s)
            }


def _met(one: _Person, other: _Person) -> bool:
    return max(one.first_s, other.first_s) - min(one.last_s, other.last_s) < HANDOVER_S


def _walk(sighting: Sighting) -> list[Template]:
    return [template for template in sighting.templates if template.modality in WALKING]


def _usable(sensor: SensorKind, person: _Person) -> list[Template]:
    """A face counts only where measured depth proved it live."""
    live = sensor == "face" and person.sighting.liveness is Liveness.LIVE
    return list(person.sighting.templates) if live else _walk(person.sighting)


def _face_refusal(person: _Person | None) -> str | None:
    if person is None:
        return None
    seen = person.sighting
    return seen.reason if seen.liveness is Liveness.LIVE else seen.liveness.value
