"""A site in memory, which follows the database."""

import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from edge.link.messages import OpenEnrolment
from edge.site.changes import Position, changed_people, position_at
from edge.site.enrolments import open_enrolments
from edge.site.invitations import open_invitations
from edge.site.parcels import digest_of
from edge.site.population import Population
from edge.site.residents import read_doors, read_residents
from edge.site.shelves import Common
from edge.site.state import State, read_state
from edge.site.store import Site
from edge.site.units import Posting, read_postings

_MOST_ONE_BY_ONE = 2000  # people; above it, and a tenth of the site, loading afresh is quicker


class View(NamedTuple):
    """The population is at least as new as the rest."""

    read_s: float  # on the monotonic clock: every change before it is in here
    state: State
    population: Population
    names: Mapping[str, str]  # of admitted units and of invitations, by public key
    postings: Mapping[str, Posting]  # by the unit's name
    enrolments: Mapping[int, OpenEnrolment]  # by door

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.read_s


class Mirror:
    """Reading `view` never waits. With `only_unit`, a public key, it serves that unit's copy."""

    def __init__(
        self, site: Site, false_accept_rate: float | None, only_unit: str | None = None
    ) -> None:
        self._site = site
        self._false_accept_rate = false_accept_rate
        self._only_unit = only_unit
        self._lock = threading.Lock()
        self._position: Position | None = None
        self.view: View
        self.refresh()

    def refresh(self) -> View:
        """Waits for the database. If that fails, the view stays as it was and grows older."""
        with self._lock:
            while not self._advance():
                pass
            return self.view

    def _advance(self) -> bool:
        """False if the rest of the way takes loading everybody afresh."""
        read_s = time.monotonic()
        with self._site.database.reading() as connection:
            state = read_state(connection)
            position = position_at(connection, state.generation)
            postings = read_postings(connection, self._only_unit)
            names = open_invitations(connection) | {key: p.name for key, p in postings.items()}
            enrolments = open_enrolments(connection)
            served = {p.door_id for p in postings.values() if p.door_id is not None}
            changed = position != self._position or served != self.view.population.doors.keys()
            if changed:
                plans = [plan for own, plan in read_doors(connection).items() if own in served]
                common = self._common(connection, state)
                ids = self._changed(connection, position)
                residents = read_residents(connection, self._site.gallery, ids)
        if not changed:
            population = self.view.population
        else:
            self._position = None  # an update that fails half way is not built upon
            if ids is None:
                population = Population(residents, common, central=self._only_unit is None)
            else:
                population = self.view.population
            # Another calibration takes long to load, and whoever was erased must not wait for it.
            usable = common._replace(calibrations=population.common.calibrations)
            population.update({own: residents.get(own) for own in ids or ()}, plans, usable)
            if usable != common:
                return False
            self._position = position
        by_name = {posting.name: posting for posting in postings.values()}
        self.view = View(read_s, state, population, names, by_name, enrolments)
        return True

    def _common(self, connection: sa.Connection, state: State) -> Common:
        fits = {digest_of(fit): fit for fit in self._site.gallery.calibrations(connection)}
        return Common(state.settings.time_zone, self._false_accept_rate, fits)

    def _changed(self, connection: sa.Connection, position: Position) -> set[int] | None:
        """None when everybody is to be loaded afresh."""
        if self._position is None:
            return None
        ids = changed_people(connection, self._position, position)
        if ids and len(ids) > max(_MOST_ONE_BY_ONE, len(self.view.population) // 10):
            return None
        return ids
