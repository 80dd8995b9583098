"""What happens at the simulated door. The lock and the log give each outcome."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from edge.access.settings import Mode
from edge.unit.monitor import PassVerdict
from hal.frames import SensorKind
from hal.sim import SimulatedLidar
from hal.sim.kiosk import Medium
from hal.sim.threshold import passage
from tools.demo.doorway import Doorway, wait_until
from tools.demo.people import NEW_TAKE, STRANGER, card_of, face_of, seen_by
from tools.demo.picture import Album

_STALL_S = 60.0


class Stage(NamedTuple):
    doorway: Doorway
    album: Album

    def show(self, sensor: str, frames: Iterable[Any], each: Callable[[Any], object] = id) -> None:
        pipelines = {str(one.kind): one.pipeline for one in self.doorway.parts.sources}

        def after(frame: Any) -> None:
            self.album.consider(frame, pipelines.get(sensor))
            each(frame)

        self.doorway.play(sensor, frames, after)

    def walk(self, sensor: SensorKind, person: int, badge_of: int | None) -> None:
        self.show(sensor, seen_by(sensor, person))
        if badge_of:
            self.doorway.badge(card_of(badge_of))


class Scenario(NamedTuple):
    name: str
    story: str
    sensors: tuple[str, ...]
    act: Callable[[Stage], None]
    mode: Mode = "badge_plus_biometric"
    matcher_up: bool = True
    needs_face_model: bool = False


def _walks(sensor: SensorKind, person: int, badge_of: int) -> Callable[[Stage], None]:
    return lambda stage: stage.walk(sensor, person, badge_of)


def _shows(medium: Medium) -> Callable[[Stage], None]:
    def act(stage: Stage) -> None:
        stage.doorway.badge(card_of(1))
        stage.show("face", face_of(1, NEW_TAKE, medium))

    return act


def _stalls(stage: Stage) -> None:
    stage.doorway.stall_s = _STALL_S
    stage.walk("camera", 1, badge_of=1)


def _is_followed(stage: Stage) -> None:
    stage.walk("lidar", 3, badge_of=3)
    way = passage("close_behind", seed=1)
    stage.doorway.swing(is_open=True)
    stage.show("threshold", SimulatedLidar(way.scene, "maixsense_a010", way.viewpoint))
    stage.doorway.swing(is_open=False)


def _is_watched(stage: Stage) -> None:
    stage.walk("camera", 2, badge_of=None)
    reports = stage.doorway.reports
    wait_until(lambda: any(isinstance(one, PassVerdict) for one in reports), "a verdict")


SCENARIOS = (
    Scenario("owner", "Walker 1 walks up and badges", ("lidar",), _walks("lidar", 1, 1)),
    Scenario(
        "stranger",
        "A stranger walks up with a badge from elsewhere",
        ("camera",),
        _walks("camera", STRANGER, STRANGER),
    ),
    Scenario(
        "stolen_badge",
        "A stranger walks up with walker 1's badge",
        ("lidar",),
        _walks("lidar", STRANGER, 1),
    ),
    Scenario(
        "badge_and_photo",
        "Somebody shows walker 1's badge and photo",
        ("face",),
        _shows(Medium.FLAT_PRINT),
    ),
    Scenario(
        "badge_and_look",
        "Walker 1 badges and looks at the face sensor",
        ("face",),
        _shows(Medium.FACE),
        needs_face_model=True,
    ),
    Scenario(
        "stale_verdict", "Walker 1 badges, and the verdict is a minute late", ("camera",), _stalls
    ),
    Scenario(
        "tailgate", "Walker 3 badges, and somebody follows", ("lidar", "threshold"), _is_followed
    ),
    Scenario(
        "matcher_down",
        "Walker 4 badges while the matcher is down",
        ("lidar",),
        _walks("lidar", 4, 4),
        matcher_up=False,
    ),
    Scenario(
        "in_the_dark",
        "Walker 2 walks head-on to the lidar in the dark, and badges",
        ("lidar",),
        _walks("lidar", 2, 2),
    ),
    Scenario(
        "side_view", "Walker 4 passes the camera and badges", ("camera",), _walks("camera", 4, 4)
    ),
    Scenario(
        "monitor", "Walker 2 passes a unit that only monitors", ("camera",), _is_watched, "monitor"
    ),
)
