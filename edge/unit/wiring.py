"""Builds a unit's sensors and link from its settings."""

from typing import Any

from edge.link.client import LinkClient
from edge.site.folder import SiteFolder
from edge.unit.pipelines import pipeline_for
from edge.unit.service import Source
from edge.unit.settings import MatcherSettings, UnitSettings
from hal.camera import open_camera
from hal.errors import StridegateError
from hal.face_sensor import open_face_sensor
from hal.frames import Sensor, SensorKind
from hal.lidar import open_lidar


def open_sensors(settings: UnitSettings) -> dict[SensorKind, Sensor[Any]]:
    sensors: dict[SensorKind, Sensor[Any]] = {}
    if source := (camera := settings.camera).source:
        sensors["camera"] = open_camera(source, camera.width_px, camera.height_px, camera.rate_hz)
    if lidar := settings.lidar:
        sensors["lidar"] = open_lidar(lidar.model, lidar.port, lidar.quarter_turns)
    if settings.face:
        sensors["face"] = open_face_sensor(settings.face)
    return sensors


def open_sources(settings: UnitSettings) -> list[Source[Any]]:
    runs_per_s = {
        "camera": settings.camera.pose_runs_per_s,
        "lidar": settings.lidar.pose_runs_per_s if settings.lidar else None,
    }
    return [
        Source(kind, sensor, pipeline_for(kind, runs_per_s.get(kind)))
        for kind, sensor in open_sensors(settings).items()
    ]


def link_client(settings: MatcherSettings, folder: SiteFolder) -> LinkClient:
    if settings.key is None and not settings.address.is_loopback:
        raise StridegateError(
            f"the matcher at {settings.address} is on another machine, so set matcher.key to what "
            "`stridegate keys matcher` prints there"
        )
    matcher_key = settings.key or folder.matcher_keys().public
    return LinkClient(settings.address, folder.unit_keys(), matcher_key)
