"""Enrols the simulated people, and sends each scenario through the services on loopback."""

import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from edge.link.sockets import Address
from edge.site.service import MatcherService
from edge.site.store import Site
from edge.template import Template
from edge.unit.asker import PassVerdict
from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.lidar_pipeline import LidarPipeline
from edge.unit.pipelines import pipeline_for
from edge.unit.service import Source, UnitService
from edge.unit.settings import MatcherSettings
from edge.unit.wiring import link_client
from hal.frames import SensorKind
from hal.sim import Scene, SimulatedCamera, film_walk, walker
from hal.sim.lidar import SimulatedLidar
from tools.demo.picture import Snapshots, save_sheet
from tools.progress import progress

_PEOPLE = range(1, 5)
_STRANGER = 20
_ENROLMENT_WALKS = 2
_DEADLINE_S = 10.0  # the demo may share a slow machine


class Scenario(NamedTuple):
    name: str
    story: str
    sensor: SensorKind
    person: int


class Outcome(msgspec.Struct, frozen=True):
    scenario: str
    story: str
    decision: str
    person: str | None
    reason: str


_SCENARIOS = (
    Scenario("owner", "Walker 1 passes the camera", "camera", 1),
    Scenario("second_owner", "Walker 4 passes the camera", "camera", 4),
    Scenario("stranger", "A stranger passes the camera", "camera", _STRANGER),
    Scenario("in_the_dark", "Walker 2 walks up to the lidar in the dark", "lidar", 2),
    Scenario("stranger_in_the_dark", "A stranger does the same", "lidar", _STRANGER),
)


def run_demo(picture: Path) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch)) as site:
        _enrol(site)
        service, stop = MatcherService(site, Address(port=0)), threading.Event()
        rows = []
        with ThreadPoolExecutor(1) as pool:
            pool.submit(service.run, stop)
            try:
                for scenario in _SCENARIOS:
                    snapshots = Snapshots(
                        CameraPipeline() if scenario.sensor == "camera" else LidarPipeline()
                    )
                    for verdict in _walk_past(scenario, snapshots, site, service.address):
                        answer = verdict.decision, verdict.person, verdict.reason
                        yield Outcome(scenario.name, scenario.story, *answer)
                        caption = f"{scenario.story}: {verdict.person or verdict.decision}"
                        rows.append((caption, snapshots.pictures))
            finally:
                stop.set()
    save_sheet(picture, rows)


def _sensor(kind: SensorKind, person: int, walk: int) -> SimulatedCamera | SimulatedLidar:
    if kind == "camera":
        return film_walk(person, walk)
    return SimulatedLidar(Scene([walker(person, walk)]), serial=True, seed=100 * person + walk)


def _enrol(site: Site) -> None:
    kinds: tuple[SensorKind, ...] = ("camera", "lidar")
    walks = [(k, p, w) for p in _PEOPLE for k in kinds for w in range(_ENROLMENT_WALKS)]
    with (
        progress("Enrolling simulated walkers", len(walks)) as advance,
        ThreadPoolExecutor(2) as pool,
    ):
        for (_, person, _), templates in zip(walks, pool.map(_observe, walks), strict=True):
            site.people.enroll(f"walker {person}", templates, "A simulated person.")
            advance()


def _observe(walk: tuple[SensorKind, int, int]) -> list[Template]:
    pipeline = pipeline_for(walk[0])
    with closing(_sensor(*walk)) as sensor:
        sightings = [seen for frame in sensor for seen in pipeline.feed(frame)]
    return [template for seen in sightings + pipeline.finish() for template in seen.templates]


def _walk_past(
    scenario: Scenario, pipeline: Snapshots, site: Site, address: Address
) -> list[PassVerdict]:
    verdicts: list[PassVerdict] = []
    sensor = _sensor(scenario.sensor, scenario.person, _ENROLMENT_WALKS)
    source = Source[Any](scenario.sensor, sensor, pipeline)
    client = link_client(MatcherSettings(address), site.folder)
    UnitService([source], client, verdicts.append, _DEADLINE_S).run(threading.Event())
    return verdicts
