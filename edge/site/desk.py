"""Answers a unit's requests, over the link or in process."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial

from edge.link.messages import (
    MAX_SITE_AGE_S,
    STALE_S,
    Answer,
    Ask,
    Bearer,
    Done,
    Fetch,
    Identify,
    LinkError,
    LookUp,
    Pair,
    Question,
    Read,
    Report,
    Status,
    Submit,
    Sync,
)
from edge.query import Query
from edge.site.clerk import Clerk
from edge.site.clock import wall_time_s
from edge.site.invitations import GUEST
from edge.site.log.intake import take_events
from edge.site.lookalikes import Lookalikes, SearchedLookalikes
from edge.site.mirror import Mirror, View
from edge.site.parcels import page_of
from edge.site.population import Door
from edge.site.store import Site
from edge.site.units import Posting, posting_of


class Desk:
    """A unit learns of its own door only. A probe lives until it is answered, and is not stored.

    With a clerk it never waits: it answers from the mirror, and gives a Future for any writing.
    """

    def __init__(self, site: Site, mirror: Mirror | None = None, clerk: Clerk | None = None):
        self._site = site
        self._clerk = clerk
        self._local_key = site.folder.unit_keys().public
        self._settled: dict[str, int] = {}  # erasures, by the unit that has carried them out
        self._confirming: Answer | Future[Answer] = Done()
        if mirror:
            self._mirror = mirror

    @cached_property
    def _mirror(self) -> Mirror:
        return Mirror(self._site, None)

    def unit_named(self, key: str) -> str | None:
        view = self._mirror.view
        name = view.names.get(key)
        # A unit drops its copy when it is told that it is unknown, but it may only be new.
        if name is None and time.monotonic() - view.units_read_s > STALE_S:
            raise _unavailable()
        return name

    def answer(self, unit: str, question: Question) -> Answer | Future[Answer]:
        if unit.startswith(GUEST) != isinstance(question, Pair):
            raise LinkError("not_allowed", "a code serves only to pair, and only a code does")
        match question:
            case Pair():
                return self._write(unit, partial(self._pair, unit, question))
            case Report():
                return self._write(unit, partial(self._report, unit, question))
            case Submit():
                return self._write(unit, partial(self._submit, unit, question))
        view = self._mirror.view
        if not _posting(view, unit).in_use:
            return self._write(unit, partial(self._first_contact, unit, question))
        return self._tell(view, unit, question)

    def _tell(self, view: View, unit: str, question: Read) -> Answer:
        if view.age_s > MAX_SITE_AGE_S:
            raise _unavailable()
        posting = _posting(view, unit)
        # The unit in the site's own folder can read the whole site, so it needs no rights.
        if isinstance(question, Identify) and unit == view.names.get(self._local_key):
            return view.population.identify(Query(question.templates))
        door = _door(view, posting)
        if isinstance(question, Ask | LookUp) and view.age_s > question.copy_age_s + STALE_S:
            raise LinkError("matcher_behind", "units know the site better than this matcher does")
        match question:
            case Ask():
                return view.population.answer(door, question.query)
            case Identify():
                return view.population.answer(door, Query(question.templates))
            case LookUp():
                return Bearer(view.population.bearer(door, question.card))
            case Fetch():
                return page_of(question, door.shelves.parcel)
            case Sync():
                erasure = None if posting.erasure_due is None else view.state.erased_in
                if erasure == question.settled:
                    self._confirm(unit, question.settled)
                return Status(
                    door.shelves.index,
                    wall_time_s(view.state.clock_at),
                    erasure,
                    view.enrolments.get(door.plan.id) if view.age_s <= STALE_S else None,
                    self._site.upkeep.alarms,
                    view.age_s,
                )

    def _write(self, unit: str, job: Callable[[], Answer]) -> Answer | Future[Answer]:
        return self._clerk.take(unit, job) if self._clerk else job()

    def _confirm(self, unit: str, erasure: int) -> None:
        """All units confirm at once, so they share a transaction. Each says so until it is in."""

        def confirm() -> Done:
            settled, self._settled = self._settled, {}
            self._site.units.confirm_erasures(settled)
            return Done()

        self._settled[unit] = erasure
        if not isinstance(self._confirming, Future) or self._confirming.done():
            with suppress(LinkError):
                self._confirming = self._write(unit, confirm)

    def _first_contact(self, unit: str, question: Read) -> Answer:
        """The site notes that a unit is in use before telling it anything."""
        self._site.units.put_to_use(unit)
        return self._tell(self._mirror.refresh(), unit, question)

    def _pair(self, guest: str, pair: Pair) -> Answer:
        paired = self._site.invitations.redeem(guest, pair.key)
        self._mirror.refresh()
        return paired

    def _report(self, unit: str, report: Report) -> Done:
        self._site.reserve.make_room()
        with self._site.database.writing() as connection:
            take_events(connection, self._site.logbook, posting_of(connection, unit), report.events)
        return Done()

    def _submit(self, unit: str, submit: Submit) -> Done:
        gallery = self._site.gallery
        lookalikes = Lookalikes(gallery)
        if self._clerk:
            lookalikes = SearchedLookalikes(gallery, self._mirror.refresh().population.matcher)
        else:
            lookalikes.prepare(self._site.database, submit.templates)
        self._site.enrolments.submit(unit, submit, lookalikes)
        return Done()


def _posting(view: View, unit: str) -> Posting:
    if (posting := view.postings.get(unit)) is None:
        raise LinkError("unit_not_admitted", f"no unit named {unit!r} is admitted")
    return posting


def _door(view: View, posting: Posting) -> Door:
    if posting.door_id is None:
        raise LinkError(
            "unit_has_no_door", f"give unit {posting.name!r} a door with `stridegate doors assign`"
        )
    if (door := view.population.doors.get(posting.door_id)) is None:
        raise LinkError("matcher_behind", f"unit {posting.name!r} is being moved")
    return door


def _unavailable() -> LinkError:
    return LinkError("site_unavailable", "this matcher cannot read the database")
