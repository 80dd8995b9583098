"""Kills real units and matchers at random moments, amid badges and enrolments, and counts the harm.

Every badge has a number of its own, so the log shows which are doubled, and which life of the unit
each came from. An event is acknowledged when the unit prints it, and lost if that life logged fewer
than it printed. An enrolment is acknowledged when the matcher answers it.
"""

import itertools
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from board import shipped_profile
from edge.link.sockets import Address
from edge.site.enrolments import LEASE_S
from edge.site.folder import SiteFolder
from edge.site.store import Site
from edge.template import Template
from edge.unit.authority.central import central_authority
from hal.errors import StridegateError
from hal.sim.door import SimulatedDoor
from tools.bench.programs import Program
from tools.bench.result import Inputs, Result
from tools.demo.doorway import running, wait_until
from tools.progress import progress

KILLS = 200
_FIRST_UNKNOWN_CARD = 10_000  # those below are the holder's
_WHILE_STARTING = 0.25  # share of the kills
_LONGEST_WORK_S = 0.4
_UNLOCK_S = 0.3
_SETTINGS = f'board = "simulator"\n[door]\nunlock_s = {_UNLOCK_S}\n[matcher]\nqueue_events = 5000\n'


def losses(inputs: Inputs, kills: int = KILLS) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch, "site")) as site:
        door, desk = _Door(site, kills), SiteFolder(Path(scratch, "desk"))
        with closing(door):
            site.units.admit("desk", desk.unit_keys().public)
            enrolling = _Enrolling(site, desk, door.address)
            with running(enrolling), progress("Killing", kills) as advance:
                wait_until(lambda: enrolling.acknowledged, "the first enrolment")
                for _ in range(kills):
                    door.kill_one()
                    advance()
            door.drain()
        site.log.verify()
        counts = {"made": kills, **door.counts(), **enrolling.counts()}
    for name, count in counts.items():
        yield Result(f"kills_{name}", count, None, "in all", None, "simulated")


class _Door:
    """A unit, central or alone by turns, with its matcher and somebody at its reader."""

    def __init__(self, site: Site, kills: int) -> None:
        self._site, self._chance = site, random.Random()
        site.people.add("holder", badge_only=True)
        site.rights.grant("holder")
        site.units.admit_local(site.folder.unit_keys().public)
        site.units.put_to_use("local")
        for card in range(kills + 2):
            site.rights.add_badge("holder", card)
        site.folder.unit_settings.write_text(_SETTINGS)
        self._world = SimulatedDoor(shipped_profile("simulator").door, site.folder.path)
        self._own_cards, self._unknown_cards = (
            itertools.count(),
            itertools.count(_FIRST_UNKNOWN_CARD),
        )
        self._lives: list[_Life] = []
        self._stuck_open = 0
        self._matcher = Program.matcher(site.folder.path)
        try:
            self.address = self._matcher.listening()
        except StridegateError:
            self._matcher.kill()
            raise
        self._start_unit()

    def kill_one(self) -> None:
        of_unit = self._chance.random() < 0.5
        if self._chance.random() < _WHILE_STARTING:
            self._badge_for(self._chance.uniform(0, 2 * _LONGEST_WORK_S))
        else:
            self._matcher.listening()
            self._await_unit()
            self._badge_for(self._chance.uniform(0, _LONGEST_WORK_S))
        if not (self._matcher.alive and self._lives[-1].unit.alive):
            raise StridegateError("a service ended without being killed")
        victim = self._lives[-1].unit if of_unit else self._matcher
        threading.Timer(self._chance.uniform(0, 0.04), victim.kill).start()
        while victim.alive:
            self._badge()
        victim.kill()
        if of_unit:
            self._await_lock()
            self._start_unit()
        else:
            self._matcher = Program.matcher(self._site.folder.path, self.address)

    def drain(self) -> None:
        """Events arrive in order, so once a last badge is logged, all before it are."""
        self._await_unit()
        self._world.badge(last := next(self._unknown_cards))
        self._lives[-1].shown.append(last)
        wait_until(lambda: last in self._logged(), "the unit's last events")

    def counts(self) -> dict[str, int]:
        logged = self._logged()
        granted = {e.card for e in self._site.log.entries() if e.kind == "granted"}
        acknowledged = [life.acknowledged() for life in self._lives]
        found = [sum(card in logged for card in life.shown) for life in self._lives]
        pulses_s = [unlock.began_s for unlock in self._world.unlocks()]
        ends_s = [life.unit.started_s for life in self._lives[1:]] + [time.monotonic()]
        explained = sum(
            any(life.own_shown_s <= began_s < end_s for began_s in pulses_s)
            for life, end_s in zip(self._lives, ends_s, strict=True)
            if life.own_card in granted
        )
        return {
            "events_acknowledged": sum(acknowledged),
            "events_lost": sum(max(0, a - f) for a, f in zip(acknowledged, found, strict=True)),
            "events_doubled": sum(count > 1 for count in logged.values()),
            "unlocks": len(pulses_s),
            "unlocks_without_a_logged_badge": len(pulses_s) - explained,
            "locks_left_open": self._stuck_open,
        }

    def close(self) -> None:
        self._lives[-1].unit.kill()
        self._matcher.kill()
        self._await_lock()

    def _start_unit(self) -> None:
        matcher = "embedded" if self._chance.random() < 0.25 else str(self.address)
        self._lives.append(_Life(Program(self._site.folder.path, "unit", "--matcher", matcher)))

    def _await_unit(self) -> None:
        unit = self._lives[-1].unit

        def answers() -> bool:
            self._badge()
            return bool(unit.records)

        wait_until(answers, "the unit to start")

    def _badge_for(self, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while time.monotonic() < until_s:
            self._badge()

    def _badge(self) -> None:
        """At most one good badge in a unit's life, and in some none, so a stray pulse shows."""
        life = self._lives[-1]
        if life.unit.records and life.own_card is None and self._chance.random() < 0.3:
            card = life.own_card = next(self._own_cards)
            life.own_shown_s = time.monotonic()
        else:
            card = next(self._unknown_cards)
        life.shown.append(card)
        self._world.badge(card)

    def _await_lock(self) -> None:
        give_up_s = time.monotonic() + _UNLOCK_S + 2
        while self._world.unlocked and time.monotonic() < give_up_s:
            time.sleep(0.01)
        self._stuck_open += self._world.unlocked

    def _logged(self) -> Counter[int | None]:
        return Counter(e.card for e in self._site.log.entries() if e.kind in ("granted", "refused"))


class _Life:
    def __init__(self, unit: Program) -> None:
        self.unit = unit
        self.shown: list[int] = []
        self.own_card: int | None = None
        self.own_shown_s = 0.0

    def acknowledged(self) -> int:
        return sum(record["kind"] in ("granted", "refused") for record in self.unit.records)


class _Enrolling:
    """A second door, at which one person after another is enrolled through the matcher."""

    def __init__(self, site: Site, folder: SiteFolder, matcher: Address) -> None:
        self.acknowledged: list[str] = []
        self._site, self._folder, self._matcher = site, folder, matcher

    def run(self, stop: threading.Event) -> None:
        key = self._site.folder.matcher_keys().public
        with closing(central_authority(self._folder, self._matcher, key, queue_events=100)) as unit:
            while not stop.is_set():
                name = f"person {len(self.acknowledged)}"
                sample = Template("gait", "bench", 1.0, name.encode())
                give_up_s = time.monotonic() + LEASE_S  # then it is opened again
                with closing(self._site.enrolments.at_door(name, "desk", "Simulated.")) as steps:
                    next(steps)
                    while name not in self.acknowledged[-1:] and time.monotonic() < give_up_s:
                        if stop.wait(0.02):
                            return
                        if (enrolment := unit.enrolment()) and enrolment.person == name:
                            with suppress(StridegateError):  # and again, as a unit does
                                unit.submit_enrolment(enrolment, [sample], ())
                                self.acknowledged.append(name)

    def counts(self) -> dict[str, int]:
        samples = {one.person: one.samples for one in self._site.people.summaries()}
        logged = Counter(e.person for e in self._site.log.entries() if e.reason == "enrolled")
        held = [(samples.get(name, 0), logged[name]) for name in self.acknowledged]
        return {
            "enrolments_acknowledged": len(held),
            "enrolments_lost": sum(min(counts) == 0 for counts in held),
            "enrolments_doubled": sum(max(counts) > 1 for counts in held),
        }
