"""Answers a unit's requests from the site as it is at that moment, over the link or in process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa

from edge.link.messages import (
    Answer,
    Ask,
    Done,
    Fetch,
    Identify,
    LinkError,
    Outcome,
    Question,
    Report,
    Status,
    Submit,
    Sync,
)
from edge.matcher.calibration import Calibration
from edge.matcher.search import Matcher
from edge.query import Query
from edge.site.clock import wall_time_s
from edge.site.enrolments import open_at
from edge.site.log.intake import take_events
from edge.site.lookup import Named
from edge.site.parcels import DoorParcels, DoorPeople
from edge.site.rosters import RECOGNISED
from edge.site.state import read_state
from edge.site.store import Site
from edge.site.units import Posting, posting_of

_OUTDATED_FOR_S = 2.0  # a unit may go on fetching for this long after its last word


@dataclass
class _Door:
    parcels: DoorParcels
    generation: int
    used_s: float = 0.0

    @cached_property
    def people(self) -> DoorPeople:
        return self.parcels.open()


class Desk:
    """A unit is sent its own door only. A probe lives until it is answered, and is not stored."""

    def __init__(self, site: Site, false_accept_rate: float | None = None) -> None:
        self._site = site
        self._false_accept_rate = false_accept_rate
        self._doors: dict[int, _Door] = {}
        self._everyone: dict[int, Matcher] = {}  # by generation; one at most
        self._lock = threading.Lock()

    def answer(self, unit: str, question: Question) -> Answer:
        match question:
            case Ask():
                return self._door(unit).people.answer(question.query)
            case Identify():
                return self._identify(unit, Query(question.templates))
            case Sync():
                return self._status(unit, question.settled)
            case Fetch():
                return self._door(unit, refresh=False).parcels.page(question)
            case Report():
                self._site.reserve.make_room()
                with self._site.database.writing() as connection:
                    posting = posting_of(connection, unit)
                    take_events(connection, self._site.logbook, posting, question.events)
            case Submit():
                self._site.enrolments.submit(unit, question)
        return Done()

    def drop_outdated(self) -> None:
        """An erased person leaves memory even if their door's unit is silent."""
        generation = self._site.gallery.generation()
        with self._lock:
            self._everyone = {g: held for g, held in self._everyone.items() if g == generation}
            self._doors = {
                door_id: door
                for door_id, door in self._doors.items()
                if door.generation == generation or time.monotonic() - door.used_s < _OUTDATED_FOR_S
            }

    def _identify(self, unit: str, query: Query) -> Outcome:
        """The unit in the site's own folder can read the whole site, so it needs no rights."""
        if unit != self._site.units.name_of(self._site.folder.unit_keys().public):
            return self._door(unit).people.answer(query)
        gallery = self._site.gallery
        with self._site.database.reading() as connection, self._lock:
            if (generation := read_state(connection).generation) not in self._everyone:
                fits = map(Calibration.from_bytes, gallery.calibrations(connection))
                samples = gallery.samples(connection, *RECOGNISED)
                self._everyone = {generation: Matcher(samples, fits, self._false_accept_rate)}
            everyone = self._everyone[generation]
        verdict = everyone.answer(query)
        return Outcome(verdict.decision, verdict.person, verdict.reason)

    def _status(self, unit: str, settled: int) -> Status:
        if settled:
            self._site.units.confirm_erasure(unit, settled)
        with self._reading_for(unit) as (connection, posting):
            state = read_state(connection)
            return Status(
                self._loaded(connection, posting, state.generation).parcels.index,
                wall_time_s(state.clock_at),
                None if posting.erasure_due is None else state.erased_in,
                open_at(connection, _place(posting).id),
                self._site.upkeep.alarms,
            )

    def _door(self, unit: str, refresh: bool = True) -> _Door:
        with self._reading_for(unit) as (connection, posting):
            generation = read_state(connection).generation if refresh else None
            return self._loaded(connection, posting, generation)

    @contextmanager
    def _reading_for(self, unit: str) -> Iterator[tuple[sa.Connection, Posting]]:
        """The site notes that a unit is in use before telling it anything."""
        while True:
            with self._site.database.reading() as connection:
                if (posting := posting_of(connection, unit)).in_use:
                    yield connection, posting
                    return
            self._site.units.put_to_use(unit)

    def _loaded(self, connection: sa.Connection, posting: Posting, generation: int | None) -> _Door:
        """The door as of that generation; with None, as last loaded."""
        place = _place(posting)
        with self._lock:
            door = self._doors.get(place.id)
            if door is None or generation not in (None, door.generation):
                parcels = self._site.rosters.parcels(connection, place, self._false_accept_rate)
                if door is None or door.parcels.index != parcels.index:
                    door = self._doors[place.id] = _Door(parcels, 0)
                door.generation = read_state(connection).generation
            door.used_s = time.monotonic()
            return door


def _place(posting: Posting) -> Named:
    if posting.door_id is None or posting.door is None:
        raise LinkError(
            "unit_has_no_door", f"give unit {posting.name!r} a door with `stridegate doors assign`"
        )
    return Named(posting.door_id, posting.door)
