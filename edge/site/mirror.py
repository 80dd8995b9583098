"""A site in memory, which follows the database."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import NamedTuple

import sqlalchemy as sa

from edge.link.messages import OpenEnrolment
from edge.site.changes import Position, changed_people, position_at
from edge.site.enrolments import open_enrolments
from edge.site.invitations import open_invitations
from edge.site.parcels import digest_of
from edge.site.population import Population
from edge.site.residents import DoorPlan, read_doors, read_residents
from edge.site.shelves import Common
from edge.site.state import State, read_state
from edge.site.store import Site
from edge.site.units import Posting, read_postings

_MOST_ONE_BY_ONE = 2000  # people; above it, and a tenth of the site, loading afresh is quicker


class View(NamedTuple):
    """The population is at least as new as `state`."""

    read_s: float  # on the monotonic clock: every change before it is in here
    units_read_s: float  # the same of `names` and `postings`
    state: State
    population: Population
    names: Mapping[str, str]  # of admitted units and of invitations, by public key
    postings: Mapping[str, Posting]  # by the unit's name
    enrolments: Mapping[int, OpenEnrolment]  # by door

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.read_s


class _Held(NamedTuple):
    population: Population
    position: Position
    whole: bool = True  # it has missed no change to a person
    calibrated: bool = True  # as the site is


class Mirror:
    """Reading `view` never waits. With `only_unit`, a public key, it serves that unit's copy."""

    def __init__(
        self, site: Site, false_accept_rate: float | None, only_unit: str | None = None
    ) -> None:
        self._site = site
        self._false_accept_rate = false_accept_rate
        self._only_unit = only_unit
        self._lock = threading.RLock()
        self._loading: Future[tuple[_Held, View]] | None = None
        self._meanwhile: set[int] = set()  # the people who were changed during it
        self._held: _Held | None
        self._held, self.view = self._load()
        self.refresh()

    def refresh(self) -> View:
        """Waits for the database. If that fails, the view stays as it was and grows older."""
        while True:
            with self._lock:
                view, loading = self.poll(), self._loading
            if loading is None:
                return view
            wait([loading])

    def poll(self) -> View:
        """Like `refresh`, but everybody is loaded afresh on another thread, when that is needed.

        Until then the view grows older, though it follows the units and small changes to people.
        """
        with self._lock:
            if (loading := self._loading) and loading.done():
                self._loading = None
                self._held, _ = loading.result()
            if not (self._held and self._advance(self._held)) and not self._loading:
                self._loading = loading = Future()
                threading.Thread(target=self._load_into, args=[loading], daemon=True).start()
            return self.view

    def _advance(self, held: _Held) -> bool:
        """False if the rest of the way takes loading everybody afresh."""
        read_s, population = time.monotonic(), held.population
        is_new = population is not self.view.population
        with self._site.database.reading() as connection:
            state = read_state(connection)
            position = position_at(connection, state.generation)
            postings = read_postings(connection, self._only_unit)
            names = open_invitations(connection) | {key: p.name for key, p in postings.items()}
            enrolments = open_enrolments(connection)
            moved = _served(postings) != population.doors.keys()
            if changed := position != held.position or moved or is_new:
                plans, common = _plans(connection, postings), self._common(connection, state)
                most = max(_MOST_ONE_BY_ONE, len(population) // 10)
                ids, complete = changed_people(connection, held.position, position, most)
                ids |= self._meanwhile if is_new else set()
                residents = read_residents(connection, self._site.gallery, ids)
        if changed:
            self._held = None  # an update that fails half way is not built upon
            if not (whole := held.whole and complete):
                plans = _narrowed(plans, population)
            usable = common._replace(calibrations=population.common.calibrations)
            population.update({own: residents.get(own) for own in ids}, plans, usable)
            self._held = held = _Held(population, position, whole, usable == common)
            self._meanwhile = set() if whole and usable == common else self._meanwhile | ids
        if not (current := held.whole and held.calibrated):
            state = self.view.state
        by_name = {posting.name: posting for posting in postings.values()}
        whole_s = read_s if current else self.view.read_s
        self.view = View(whole_s, read_s, state, population, names, by_name, enrolments)
        return current

    def _load_into(self, loading: "Future[tuple[_Held, View]]") -> None:
        try:
            loading.set_result(self._load())
        except Exception as error:
            loading.set_exception(error)

    def _load(self) -> tuple[_Held, View]:
        read_s = time.monotonic()
        with self._site.database.reading() as connection:
            state = read_state(connection)
            position = position_at(connection, state.generation)
            plans = _plans(connection, read_postings(connection, self._only_unit))
            common = self._common(connection, state)
            residents = read_residents(connection, self._site.gallery)
        population = Population(residents, common, central=self._only_unit is None)
        population.update({}, plans, common)
        return _Held(population, position), View(read_s, read_s, state, population, {}, {}, {})

    def _common(self, connection: sa.Connection, state: State) -> Common:
        fits = {digest_of(fit): fit for fit in self._site.gallery.calibrations(connection)}
        return Common(state.settings.time_zone, self._false_accept_rate, fits)


def _served(postings: Mapping[str, Posting]) -> set[int]:
    return {p.door_id for p in postings.values() if p.door_id is not None}


def _plans(connection: sa.Connection, postings: Mapping[str, Posting]) -> list[DoorPlan]:
    served = _served(postings)
    return [plan for own, plan in read_doors(connection).items() if own in served]


def _narrowed(plans: list[DoorPlan], population: Population) -> list[DoorPlan]:
    """While its members may be out of date, a group can lose a right but gain none."""
    return [
        DoorPlan(plan.id, plan.name, dict(plan.groups.items() & door.plan.groups.items()))
        for plan in plans
        if (door := population.doors.get(plan.id))
    ]
