"""Replays a recording through the pipelines of the sensors that made it."""

from collections.abc import Callable
from os import PathLike
from typing import Any

from edge.unit.camera_pipeline import DEFAULT_POSE_RUNS_PER_S, CameraPipeline
from edge.unit.lidar_pipeline import LidarPipeline
from edge.unit.service import Pipeline
from edge.unit.sighting import Sighting
from hal.recording import Recording

_PIPELINES: dict[str, Callable[[float], Pipeline[Any]]] = {
    "camera": CameraPipeline,
    "lidar": LidarPipeline,
}
"""By a recorded sensor's kind; each takes the pose network's runs a second."""


def observe_recording(
    path: str | PathLike[str],
    start_s: float | None = None,
    end_s: float | None = None,
    pose_runs_per_s: float = DEFAULT_POSE_RUNS_PER_S,
) -> list[Sighting]:
    """What the sensors reported when live, in that order and on their clock. Raises InputError.

    Each sensor numbers its own tracks, so somebody whom two sensors saw has two sightings.
    """
    recording = Recording(path, start_s, end_s)
    pipelines = {
        name: _PIPELINES[sensor.kind](pose_runs_per_s) for name, sensor in recording.sensors.items()
    }
    sightings = [seen for name, frame in recording for seen in pipelines[name].feed(frame)]
    return sightings + [seen for pipeline in pipelines.values() for seen in pipeline.finish()]
