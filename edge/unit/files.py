"""Sends a file down the same path as the sensor that it stands for."""

from os import PathLike
from pathlib import Path

from edge.unit.camera_pipeline import DEFAULT_POSE_RUNS_PER_S, CameraPipeline
from edge.unit.photos import observe_photo
from edge.unit.sighting import Sighting
from edge.unit.skeleton_files import observe_skeleton_file
from edge.unit.visits import NOT_A_PERSON
from hal.camera import photo
from hal.camera.video_file import VideoFile

MOST_VIDEO_PIXELS = 1280 * 720  # the pose network takes a body at 200 pixels


def observe_file(
    path: str | PathLike[str],
    start_s: float | None = None,
    end_s: float | None = None,
    pose_runs_per_s: float = DEFAULT_POSE_RUNS_PER_S,
) -> list[Sighting]:
    """Everybody seen, the most prominent first. Raises InputError."""
    if Path(path).suffix.lower() in (".c3d", ".trc"):
        return observe_skeleton_file(path, start_s, end_s)
    if Path(path).suffix.lower() in photo.SUFFIXES:
        return observe_photo(path)
    with VideoFile(path, start_s, end_s, MOST_VIDEO_PIXELS) as video:
        pipeline = CameraPipeline(pose_runs_per_s)
        sightings = [sighting for frame in video for sighting in pipeline.feed(frame)]
    return most_prominent_first(sightings + pipeline.finish())


def most_prominent_first(sightings: list[Sighting]) -> list[Sighting]:
    """Things that moved are of interest only in a file with nobody in it, and then only once."""
    people = [sighting for sighting in sightings if sighting.reason != NOT_A_PERSON]
    return sorted(people, key=lambda s: (not s.templates, -s.prominence)) or sightings[:1]
