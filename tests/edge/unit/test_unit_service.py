"""The unit's threads, with scripted sensors, against a real matcher on loopback."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from edge.link.client import LinkClient
from edge.link.sockets import Address
from edge.site.service import MatcherService
from edge.site.store import Site
from edge.unit.service import Source, UnitService
from edge.unit.settings import MatcherSettings
from edge.unit.sighting import Sighting
from edge.unit.wiring import link_client
from edge.verdict import Verdict
from hal.errors import DeviceError, InputError, ReadTimeoutError, StridegateError
from tests.toy_gait import toy_scheme, toy_walk  # noqa: F401

PATIENCE_S = 20


class Scripted:
    """Sensor and pipeline in one. A frame is a walker's number; a negative one stays in view."""

    def __init__(self, *script):
        self.script = queue.Queue()
        self.closed = threading.Event()
        self._in_view = []
        self.add(*script)

    def add(self, *items):
        for item in items:
            self.script.put(item)

    def read(self, timeout_s):
        try:
            item = self.script.get(timeout=timeout_s)
        except queue.Empty:
            raise ReadTimeoutError("test camera: silent") from None
        if isinstance(item, Exception):
            raise item
        if callable(item):
            return item()
        return item and SimpleNamespace(walker=item, time_s=1.0)

    def close(self):
        self.closed.set()

    def feed(self, frame):
        person = abs(frame.walker)
        self._in_view.append(Sighting(person, 0.0, 1.0, 1.0, (toy_walk(person, 1),)))
        return [] if frame.walker < 0 else self.finish()

    def finish(self):
        ended, self._in_view = self._in_view, []
        return ended


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        site.people.enroll("Ada", [toy_walk(1)], "signed")
        site.rights.grant("Ada")
        yield site


@contextmanager
def in_background(service):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(service.run, stop)
        try:
            yield done
        finally:
            stop.set()


@contextmanager
def unit(site, address, *sensors, deadline_s=PATIENCE_S):
    """Gives a function that waits for the next verdict, and the future of the service's end."""
    verdicts = queue.Queue()
    client = LinkClient(address, site.folder.unit_keys(), site.folder.matcher_keys().public)
    sources = [Source(f"sensor{n}", sensor, sensor) for n, sensor in enumerate(sensors)]

    def next_verdict():
        verdict = verdicts.get(timeout=PATIENCE_S)
        return verdict.track, verdict.decision, verdict.person or verdict.reason

    with in_background(UnitService(sources, client, verdicts.put, deadline_s)) as done:
        yield next_verdict, done


@pytest.fixture
def address(site):
    service = MatcherService(site, Address(port=0))
    with in_background(service):
        yield service.address


@pytest.fixture
def hung(site):
    """A matcher that holds its port but does not serve, until it is run."""
    service = MatcherService(site, Address(port=0))
    yield service
    with in_background(service):
        pass


def test_every_pass_of_every_sensor_gets_one_verdict_before_the_end(site, address):
    sensors = Scripted(1, 2, None), Scripted(-3, None)
    with unit(site, address, *sensors) as (next_verdict, done):
        done.result(PATIENCE_S)
        assert sorted(next_verdict() for _ in range(3)) == [
            (1, "match", "Ada"),
            (2, "unknown", "below_threshold"),
            (3, "unknown", "below_threshold"),
        ]
    assert all(sensor.closed.is_set() for sensor in sensors)


def test_a_silent_matcher_stalls_neither_the_frames_nor_the_exit(site, hung):
    sensor = Scripted(1, 1, 1, None)
    with unit(site, hung.address, sensor, deadline_s=600) as (_, done):
        assert sensor.closed.wait(PATIENCE_S)
        assert not done.done()
    done.result(0)


def test_a_walk_that_missed_its_deadline_is_never_sent(site, hung, monkeypatch):
    asked = []
    identify = "edge.matcher.search.Matcher.answer"
    monkeypatch.setattr(
        identify, lambda _, sent: asked.append(sent.templates) or Verdict("unknown", None, "r")
    )
    sensor = Scripted(1)
    with unit(site, hung.address, sensor, deadline_s=0.3) as (next_verdict, _):
        assert next_verdict() in {
            (1, "unknown", f"matcher_{r}") for r in ("unreachable", "timeout")
        }
        with in_background(hung):
            for _ in range(50):  # a loaded machine may miss so short a deadline again
                sensor.add(2)
                if next_verdict() == (2, "unknown", "r"):
                    break
    assert set(asked) == {(toy_walk(2, 1),)}


@pytest.mark.parametrize("fault", [[DeviceError("test camera: unplugged")], []])
def test_a_sensor_fault_is_named_ends_the_pass_and_is_survived(site, address, caplog, fault):
    sensor = Scripted(-1, *fault)
    with unit(site, address, sensor) as (next_verdict, _):
        assert next_verdict() == (1, "no_sample", "sensor_fault")
        assert f"test camera: {'unplugged' if fault else 'silent'}" in caplog.text
        sensor.add(1)
        assert next_verdict() == (1, "match", "Ada")


def test_a_pass_that_ended_long_before_the_newest_frame_is_not_matched(site, address):
    sensor = Scripted(lambda: SimpleNamespace(walker=1, time_s=60.0))
    with unit(site, address, sensor) as (next_verdict, _):
        assert next_verdict() == (1, "no_sample", "stale_pass")


def test_a_read_that_blocks_for_ever_does_not_hold_up_the_exit(site, address):
    blocked, release = threading.Event(), threading.Event()
    sensor = Scripted(lambda: blocked.set() or (release.wait() and None))
    with unit(site, address, sensor) as (_, done):
        assert blocked.wait(PATIENCE_S)
    done.result(0)
    assert not sensor.closed.is_set()
    release.set()


def test_a_file_that_breaks_off_fails_the_service_after_the_verdicts_so_far(site, address):
    with unit(site, address, Scripted(1, InputError("a.mp4", "truncated"))) as (next_verdict, done):
        with pytest.raises(InputError, match="truncated"):
            done.result(PATIENCE_S)
        assert next_verdict() == (1, "match", "Ada")


def test_a_matcher_elsewhere_needs_its_key(site):
    with pytest.raises(StridegateError, match=r"set matcher\.key"):
        link_client(MatcherSettings(Address("matcher.example")), site.folder)
