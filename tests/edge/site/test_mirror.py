import random
import threading
from contextlib import suppress

import pytest

from edge.query import Query
from edge.site.errors import SiteError
from edge.site.mirror import Mirror
from edge.site.schema import changes
from edge.site.state import mark_changed
from tests.sites import PATIENCE_S, let_in
from tests.toy_gait import toy_walk

PEOPLE, DOORS, GROUPS = "abcdef", ("Front", "Back"), ("Staff", "Guards")


def told(mirror):
    population = mirror.refresh().population
    return {
        door.plan.name: (
            door.shelves.index,
            [population.answer(door, Query((toy_walk(n, 1),))) for n in range(len(PEOPLE))],
            [population.bearer(door, card) for card in range(4)],
        )
        for door in population.doors.values()
    }


@pytest.mark.parametrize("limit", [3, 100])
def test_following_any_changes_gives_what_loading_afresh_does(site, monkeypatch, limit):
    monkeypatch.setattr("edge.site.population.COPY_LIMIT", limit)
    rng = random.Random(limit)
    for number, door in enumerate(DOORS):
        site.units.admit(door, f"{number}" * 64)
    mirror = Mirror(site, None)
    matcher, matches = mirror.view.population.matcher, 0
    for step in range(160):
        who, door, group = map(rng.choice, (PEOPLE, DOORS, GROUPS))
        schedule = rng.choice(["always", "mon 08:00-17:00"])
        enrol = site.people.enroll, who, [toy_walk(PEOPLE.index(who), 2 + step % 2)], "signed"
        change, *arguments = rng.choice(
            [
                *[enrol, (site.groups.add, group, [who])] * 3,
                *[(lambda *a: site.rights.grant(*a, group=True), group, door, schedule)] * 2,
                (lambda *a: site.rights.withdraw(*a, group=True), group, door),
                (site.rights.grant, who, door, schedule),
                (site.rights.withdraw, who, door),
                (site.groups.take_out, group, [who]),
                (site.groups.delete, group),
                (site.people.forget, who, step % 2),
                (rng.choice([site.rights.revoke, site.rights.restore]), who),
                (site.rights.set_badge_only, who, step % 3 == 0),
                (site.rights.add_badge, who, step % 4),
                (site.rights.remove_badge, step % 4),
            ]
        )
        with suppress(SiteError):
            change(*arguments)
        if step % 3 == 0:
            doors = told(mirror)
            assert doors == told(Mirror(site, None))
            matches += any(outcome.person for outcome in doors["Front"][1])
    assert matches > 5
    assert mirror.view.population.matcher is matcher


def test_a_feed_with_a_gap_or_another_past_loads_everybody(site):
    site.units.admit("Front", "f" * 64)
    mirror = Mirror(site, None)
    for walker, damage in enumerate((changes.delete(), changes.update().values(token=1))):
        before = mirror.view.population
        let_in(site, PEOPLE[walker], walker)
        with site.database.writing() as connection:
            connection.execute(damage)
        assert told(mirror)["Front"][1][walker].person == PEOPLE[walker]
        assert mirror.view.population is not before
        site.rights.add_badge("a", walker)
        mirror.refresh()


@pytest.mark.parametrize("cause", ["calibration", "anybody"])
def test_a_revocation_does_not_wait_for_everybody_to_load(site, monkeypatch, cause):
    site.units.admit("Front", "f" * 64)
    site.units.admit("Side", "e" * 64, "Front")
    let_in(site, "a", 0)
    site.rights.add_badge("a", 0)
    mirror, loaded, may_end = Mirror(site, None), threading.Event(), threading.Event()
    before, load = mirror.view, mirror._load
    monkeypatch.setattr(mirror, "_load", lambda: (load(), loaded.set(), may_end.wait())[0])
    if cause == "calibration":
        site.gallery.calibrate_on([(f"G{p}", toy_walk(p, w)) for p in range(9) for w in range(3)])
    else:
        with site.database.writing() as connection:
            mark_changed(connection)
    mirror.poll()
    assert loaded.wait(PATIENCE_S)
    site.rights.revoke("a")
    site.units.revoke("Side")
    view = mirror.poll()
    (door,) = view.population.doors.values()
    assert view.population is before.population and view.read_s == before.read_s
    assert view.population.bearer(door, 0).revoked and list(view.postings) == ["Front"]
    may_end.set()
    assert told(mirror) == told(Mirror(site, None))
    assert mirror.view.population is not before.population and mirror.view.read_s > view.read_s
