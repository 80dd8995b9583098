import shutil
import time
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from edge.site import space
from edge.site.log.reading import Filter, LogDamagedError
from tests.sites import by_hand, everything_on_disk, let_in, report
from tests.toy_gait import toy_walk

DAY_S = 86_400


def move_clock(monkeypatch, days):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + days * DAY_S)


@pytest.fixture
def busy(site):
    for walker, name in enumerate(("Adalbert", "Bo")):
        let_in(site, name, walker)
    site.rights.add_badge("Adalbert", 987654321)
    report(site, [("Adalbert", 987654321), ("Bo", None), (None, 55)] * 4)
    return site


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE log SET reason = 'other' WHERE number = 8",
        "UPDATE log SET recorded_at = 5 WHERE number = 8",
        "UPDATE people SET name = 'Cy' WHERE name = 'Bo'",
        "UPDATE logged_cards SET card = '56' WHERE card = '55'",
        "UPDATE log SET person_id = NULL, card_id = NULL, erased = TRUE WHERE number = 7",
        "DELETE FROM log WHERE number = 1",
        "DELETE FROM log WHERE number = 8",
        "DELETE FROM log WHERE number > 15",
        "DELETE FROM log",
        "DELETE FROM log WHERE number > 15; UPDATE site_state SET log_ends = NULL",
        "UPDATE log SET number = -number WHERE number IN (7, 10);"
        "UPDATE log SET number = 17 + number WHERE number < 0",
    ],
)
def test_damage_is_found_and_later_work_does_not_hide_it(busy, script):
    assert busy.log.verify().entries == 18
    by_hand(busy, script)
    for _ in range(2):
        with pytest.raises(LogDamagedError):
            busy.log.verify()
        busy.people.add(f"Newcomer {_}")
        busy.upkeep.tidy()


@pytest.mark.parametrize("site_path", ["sqlite"], indirect=True)
def test_a_noted_head_shows_up_an_old_copy_of_the_site(busy):
    old, first_head = busy.folder.database.read_bytes(), busy.log.verify().head
    busy.rights.revoke("Bo")
    head = busy.log.verify(first_head).head
    busy.close()
    busy.folder.database.write_bytes(old)
    for _ in range(2):
        with pytest.raises(LogDamagedError):
            busy.log.verify(head)
        busy.rights.restore("Bo")


def test_erasure_takes_the_name_and_cards_and_leaves_the_chain(busy):
    report(busy, [(None, 123456789)], first=100)  # shown at the door before it was issued
    busy.rights.add_badge("Adalbert", 123456789)
    busy.rights.remove_badge(123456789)
    before = busy.log.verify()
    busy.people.forget("adalbert")
    assert busy.log.verify(before.head).entries == before.entries + 1
    assert not any(
        t in everything_on_disk(busy.folder) for t in (b"dalbert", b"987654", b"123456789")
    )
    passes = [(e.person, e.card, e.erased) for e in busy.log.entries(Filter(kind="granted"))]
    assert passes[:3] == [(None, None, True), ("Bo", None, False), (None, 55, False)]


def test_order_holds_and_nothing_expires_when_the_clock_is_wrong(busy, monkeypatch):
    for days in (-time.time() / DAY_S + 1, 30_000, -3):
        with monkeypatch.context() as patch:
            move_clock(patch, days)
            busy.people.add(f"At {days:.0f}")
            assert busy.upkeep.tidy(at_most_s=600).log_entries == 0
    entries = list(busy.log.entries(last=3))
    assert [(e.number, bool(e.time)) for e in entries] == [(19, False), (20, True), (21, False)]
    assert busy.log.verify().entries == 21


def test_retention_drops_old_entries_and_ended_templates(busy, monkeypatch):
    let_in(busy, "Cy", 2, "Front")
    busy.rights.set_validity("Bo", None, date.today() + timedelta(days=1))
    busy.rights.revoke("Cy")
    move_clock(monkeypatch, 28)
    assert busy.upkeep.tidy().people == 0
    move_clock(monkeypatch, 6)
    assert busy.upkeep.tidy().people == 2
    assert [p.samples for p in busy.people.summaries()] == [1, 0, 0]
    busy.people.enroll("Bo", [toy_walk(1)], "signed again")
    assert busy.upkeep.tidy().people == 0
    busy.rights.set_validity("Bo", None, None)
    move_clock(monkeypatch, 340)
    assert busy.upkeep.tidy().log_entries == 22
    reasons = [entry.reason for entry in busy.log.entries()]
    assert (reasons[0], reasons[-1]) == ("samples_expired", "log_trimmed")
    assert busy.log.verify().entries == 5
    by_hand(busy, "DELETE FROM log WHERE number = 23")
    with pytest.raises(LogDamagedError, match="entry 23 is missing"):
        busy.log.verify()


@pytest.mark.parametrize("site_path", ["sqlite"], indirect=True)
def test_ten_thousand_passes_stay_bounded_after_an_early_alarm(site, monkeypatch):
    monkeypatch.setattr("edge.site.log.reading._BATCH", 300)
    site.configure(log_entries=1000)
    report(site, [(None, 1)] * 850)
    assert (site.upkeep.tidy().log_entries, site.upkeep.alarms) == (0, ("log_nearly_full",))
    sizes = []
    for first in range(1000, 11_000, 1000):
        report(site, [(None, first + n) for n in range(1000)], first=first)
        site.upkeep.tidy()
        sizes.append(site.folder.database.stat().st_size)
    assert sizes[-1] < 1.1 * sizes[2]
    assert 900 < site.log.verify().entries == len(list(site.log.entries())) <= 1000


def test_the_reserve_gives_way_to_events_when_the_disk_fills(site, monkeypatch):
    site.reserve.refill()
    assert site.folder.log_reserve.stat().st_blocks * 512 >= space.RESERVE_BYTES
    for free in (space.LOW_BYTES - 1, space.LOW_BYTES - 2, space.LOW_BYTES):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        site.upkeep.tidy()
    assert [e.kind for e in site.log.entries(Filter(reason="disk_low"))] == ["alarm", "cleared"]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    report(site, [(None, 1)])
    site.reserve.refill()
    assert 0 < site.folder.log_reserve.stat().st_size < space.RESERVE_BYTES
