"""The whole door: scripted sightings in, the simulated lock and the site's log out."""

import threading
import time
from dataclasses import replace

import msgspec
import pytest

from edge.face.liveness import Liveness
from edge.link.sockets import Address
from edge.unit.authority.event_queue import EventQueue
from edge.unit.monitor import PassVerdict
from edge.unit.service import UnitService
from edge.unit.settings import MatcherSettings, UnitSettings
from edge.unit.wiring import assemble
from hal.camera.checks import PictureCheck
from hal.door import wiegand
from hal.errors import DeviceError, InputError, ReadTimeoutError, StridegateError
from hal.live import LiveSensor
from hal.sim import film_walk
from tests.scripted_door import (  # noqa: F401
    ADA,
    BEN,
    CY,
    Picture,
    logged,
    looking,
    open_door,
    reasons,
    show,
    site,
    walking,
)
from tests.toy_gait import toy_scheme, toy_walk  # noqa: F401
from tools.demo.doorway import matcher_on_loopback, running, wait_until

# ruff: noqa: F811

ALONE = MatcherSettings(embedded=True, queue_events=100)


def test_a_grant_is_on_disk_before_the_relay_moves(site, open_door, monkeypatch):
    door, put, pulses_at_write = open_door("lidar"), EventQueue.put, []

    def noting(*arguments):
        put(*arguments)
        pulses_at_write.append(len(door.unlocked_s))

    monkeypatch.setattr(EventQueue, "put", noting)
    show(door, "lidar", walking(ADA))
    door.badge(ADA)
    assert (pulses_at_write, len(door.unlocked_s)) == ([0], 1)
    assert logged(site, 1) == [("granted", "badge_and_gait", "Ada")]
    wait_until(lambda: door.world.lamps == (True, False), "green")
    door.stop()
    assert not door.world.unlocked


def test_a_grant_that_cannot_be_logged_is_no_grant(open_door, monkeypatch, caplog):
    def full(*_):
        raise InputError("events.queue", "full")

    door = open_door()
    monkeypatch.setattr(EventQueue, "put", full)
    door.badge(CY)
    assert not door.unlocked_s
    assert "events.queue: full" in caplog.text


def test_a_grant_held_up_by_the_disk_opens_nothing(open_door, monkeypatch):
    door, put = open_door(), EventQueue.put

    def slow(*arguments):
        door.now_s += 60
        put(*arguments)

    monkeypatch.setattr(EventQueue, "put", slow)
    door.badge(CY)
    assert not door.unlocked_s
    assert reasons(door, "fault") == ["grant_too_late"]


def test_a_badge_gets_the_walk_as_of_the_latest_frame(open_door):
    door, too_short = open_door("lidar"), replace(walking(ADA), templates=())
    door.play("lidar", [Picture(0.3, (too_short,)), Picture(0.34, (walking(ADA),))])
    door.badge(ADA)
    assert reasons(door, "granted") == ["badge_and_gait"]


def test_a_badge_shown_early_is_confirmed_by_the_finished_walk(open_door):
    door, first_steps = open_door("lidar"), msgspec.structs.replace(toy_walk(9), quality=0.3)
    door.badge(ADA)
    show(door, "lidar", replace(walking(ADA), templates=(first_steps,)))
    assert not door.unlocked_s
    show(door, "lidar", walking(ADA))
    assert reasons(door, "granted") == ["badge_and_gait"]


def test_an_inconclusive_walk_asks_for_a_look(open_door):
    door = open_door("lidar", "face")
    show(door, "lidar", walking(9))
    door.badge(ADA)
    assert door.reports[-1].code == "look"
    assert not door.unlocked_s
    show(door, "face", looking(ADA))
    assert reasons(door, "granted") == ["badge_and_face"]
    assert len(door.unlocked_s) == 1


def test_two_are_enrolled_and_fifty_strangers_come(open_door):
    door = open_door("face", mode="touchless")
    for stranger in range(100, 150):
        show(door, "face", looking(stranger))
        show(door, "face")
        door.wait(11)
    assert reasons(door, "refused") == ["below_threshold"] * 50
    assert not door.unlocked_s
    show(door, "face", looking(BEN))
    assert [event.person for event in door.events if event.kind == "granted"] == ["Ben"]


@pytest.mark.parametrize("doubt", [Liveness.FLAT, Liveness.NO_DEPTH])
def test_the_owners_face_on_paper_or_without_depth_is_refused_with_that_reason(open_door, doubt):
    door = open_door("face")
    door.badge(ADA)
    show(door, "face", looking(ADA, doubt), seconds=10.5)
    assert (reasons(door, "refused"), door.unlocked_s) == ([doubt.value], [])


def test_a_walk_that_gave_no_sample_lets_nobody_in(open_door):
    door = open_door("lidar")
    show(door, "lidar", replace(walking(ADA), templates=(), reason="weak_return"))
    door.badge(ADA)
    door.wait(11)
    assert (reasons(door, "refused"), door.unlocked_s) == (["no_sample"], [])


@pytest.mark.parametrize(
    ("error", "after_s", "reason"),
    [(DeviceError("unplugged"), 0, "lidar_lost"), (ReadTimeoutError("mute"), 1.5, "lidar_silent")],
)
def test_a_sensor_fault_is_logged_drops_its_evidence_and_clears(
    site, open_door, error, after_s, reason
):
    door = open_door("lidar")
    show(door, "lidar", walking(ADA))
    show(door, "lidar")
    door.now_s += after_s
    door.sensors["lidar"].hand(error)
    door.badge(ADA)
    door.wait(11)
    assert not door.unlocked_s
    show(door, "lidar", walking(ADA))
    door.badge(ADA)
    assert [entry[:2] for entry in logged(site, 4)] == [
        ("fault", reason),
        ("refused", "no_sample"),
        ("cleared", reason),
        ("granted", "badge_and_gait"),
    ]


def test_black_frames_are_a_named_fault_until_pictures_return(site, monkeypatch):
    camera, covered, reports = film_walk(1), threading.Event(), []

    class Device:
        count = 0

        def read(self):
            time.sleep(0.02)
            self.count += 1
            frame = camera.frame(self.count % 100)
            return replace(frame, image=0 * frame.image) if covered.is_set() else frame

        def close(self):
            pass

    monkeypatch.setattr("tests.scripted_door.Scripted.feed", lambda *_: [])
    covered.set()
    sensor = LiveSensor("camera", Device, PictureCheck(2.0))
    parts = assemble(UnitSettings(matcher=ALONE), site.folder, {"camera": sensor})
    with running(UnitService(parts, reports.append, clock=lambda: 0.0)):
        wait_until(lambda: reports, "the fault")
        covered.clear()
        assert logged(site, 2) == [
            ("fault", "camera_black", None),
            ("cleared", "camera_black", None),
        ]


def test_no_old_walk_opens_the_door_when_the_matcher_comes_back(site, open_door):
    with matcher_on_loopback(site) as address:
        door = open_door("lidar", matcher=address)
    show(door, "lidar", walking(ADA))
    show(door, "lidar")
    door.wait(60)
    with matcher_on_loopback(site, address.port):
        door.badge(ADA)
        door.wait(11)
        assert logged(site, 1) == [("refused", "no_sample", "Ada")]
    assert not door.unlocked_s


def test_a_badge_that_waited_behind_a_stall_is_rejected(open_door, monkeypatch):
    door = open_door()
    monkeypatch.setattr("edge.unit.controller.CARD_LIFE_S", 0.0)
    door.badge(CY)
    assert (reasons(door, "fault"), door.unlocked_s) == (["badge_stale"], [])


def test_events_unsent_at_a_stop_arrive_once_after_a_restart_that_never_pulses(site, open_door):
    with matcher_on_loopback(site) as address:
        door = open_door(matcher=address)
    door.badge(77)
    door.swing(is_open=True)
    door.stop()
    with matcher_on_loopback(site) as address:
        open_door(matcher=address).badge(78)
        assert [reason for _, reason, _ in logged(site, 4)] == [
            "unknown_badge",
            "opened",
            "door_forced",
            "unknown_badge",
        ]
    assert not door.unlocked_s


def test_bad_reads_are_named_in_the_log_without_flooding_it(open_door):
    door, bits = open_door(), wiegand.encode(CY, 26)
    for count, sent in enumerate((bits[1:], bits[1:], [1 - bit for bit in bits]), 1):
        door.world.send_bits(sent)
        wait_until(lambda n=count: len(door.reports) - len(door.events) >= n, "the refusal")
    door.wait(0)
    assert reasons(door, "fault") == ["badge_wrong_length", "badge_wires_swapped"]
    assert not door.unlocked_s


def test_tamper_shuts_everybody_out_and_the_exit_button_explains_an_opening(open_door):
    door = open_door()
    for count, name in enumerate(("tamper", "exit_button", "door_open"), 1):
        door.world.set(name, True)
        wait_until(lambda n=count: len(door.events) >= n, name)
    door.badge(CY)
    assert [event.reason for event in door.events] == ["tamper", "exit_button", "opened", "tamper"]
    assert not door.unlocked_s


def test_in_1970_timed_rights_are_refused_and_the_log_keeps_its_order(site, open_door, monkeypatch):
    site.rights.grant("Ada", schedule="mon-sun 00:00-23:00")
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    door = open_door()
    door.badge(ADA)
    door.badge(CY)
    assert logged(site, 2) == [
        ("refused", "clock_untrusted", "Ada"),
        ("granted", "badge_only", "Cy"),
    ]


def test_many_passes_leave_no_file_and_nobody_in_memory(site, open_door):
    door = open_door("lidar")
    files = set(site.folder.path.rglob("*"))
    door.play("lidar", (Picture(n, (walking(n),)) for n in range(100, 1100)))
    assert {
        path for path in set(site.folder.path.rglob("*")) - files if "journal" not in path.name
    } == set()
    assert len(door._service._controller._approach._seen["lidar"]) < 10


@pytest.mark.parametrize("blocked", ["read", "close"])
def test_a_device_that_blocks_for_ever_holds_up_neither_the_lock_nor_the_exit(open_door, blocked):
    door, release = open_door("lidar"), threading.Event()
    sensor = door.sensors.pop("lidar")  # so that nothing ends its read
    end_frames, sensor.close = sensor.close, release.wait
    if blocked == "close":
        end_frames()
    door.badge(CY)
    assert door.unlocked_s
    door.stop()
    assert not door.world.unlocked
    release.set()
    end_frames()


class Clip:
    def __init__(self, *items):
        self._items = iter(items)

    def read(self, timeout_s):
        if isinstance(item := next(self._items, None), Exception):
            raise item
        return item

    def close(self):
        pass


def monitor(site, verdicts, **sensors):
    def note(report):
        if isinstance(report, PassVerdict):
            verdicts.append((report.track, report.person or report.reason))

    parts = assemble(UnitSettings(matcher=ALONE), site.folder, sensors)
    UnitService(parts, note).run(threading.Event())
    return sorted(verdicts)


def test_without_a_door_every_pass_gets_one_verdict_before_the_end(site):
    camera = Clip(Picture(1, (walking(ADA),)), Picture(1, (walking(9),)))
    lidar = Clip(Picture(1, (walking(BEN),)), DeviceError("unplugged"))
    stale = Clip(Picture(1, (walking(7),)), Picture(60, ()))
    assert monitor(site, [], camera=camera, lidar=lidar, face=stale) == [
        (ADA, "Ada"),
        (BEN, "sensor_fault"),
        (7, "stale_pass"),
        (9, "below_threshold"),
    ]


def test_monitoring_needs_no_right_but_names_nobody_revoked(site):
    site.rights.withdraw("Ada")
    site.rights.revoke("Ben")
    clip = Clip(Picture(1, (walking(ADA),)), Picture(2, (walking(BEN),)))
    assert monitor(site, [], camera=clip) == [(ADA, "Ada"), (BEN, "below_threshold")]


def test_a_file_that_breaks_off_fails_the_service_after_the_verdicts_so_far(site):
    verdicts = []
    clip = Clip(Picture(1, (walking(ADA),)), Picture(2, ()), InputError("a.mp4", "truncated"))
    with pytest.raises(InputError, match="truncated"):
        monitor(site, verdicts, camera=clip)
    assert verdicts == [(ADA, "Ada")]


def test_a_matcher_elsewhere_needs_pairing(site):
    elsewhere = MatcherSettings(address=Address("matcher.example"))
    with pytest.raises(StridegateError, match="pair this unit"):
        assemble(UnitSettings(matcher=elsewhere), site.folder, {})
