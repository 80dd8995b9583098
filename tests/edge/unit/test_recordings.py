"""A recording replays to what the live sensors gave."""

from dataclasses import replace

import pytest

from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.lidar_pipeline import LidarPipeline
from edge.unit.recordings import _joined, observe_recording
from edge.unit.sighting import Sighting
from hal.errors import InputError
from hal.recording import RecordingWriter
from hal.sim import Scene, SimulatedCamera, SimulatedLidar, walker
from tests.toy_gait import toy_walk

RUNS_PER_S = 10
UPTIME_S = 86_400.123456789  # a live clock does not start at 0


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    scene = Scene([walker(1, route=((0, 4.8), (0, 1.4)))])
    sensors = {"lintel": SimulatedLidar(scene), "side": SimulatedCamera(scene, "side")}
    pipelines = {"lintel": LidarPipeline(RUNS_PER_S), "side": CameraPipeline(RUNS_PER_S)}
    frames = [
        (name, replace(frame, time_s=frame.time_s + UPTIME_S))
        for name, sensor in sensors.items()
        for frame in sensor
    ]
    path, live = tmp_path_factory.mktemp("recording") / "walk.mcap", []
    with RecordingWriter(path) as writer:
        for name, frame in sorted(frames, key=lambda named: named[1].time_s):
            writer.write(name, frame)
            live += pipelines[name].feed(frame)
    return path, live + [seen for pipeline in pipelines.values() for seen in pipeline.finish()]


def test_replay_gives_the_live_templates_as_one_sighting(recorded):
    path, live = recorded
    (replayed,) = observe_recording(path, pose_runs_per_s=RUNS_PER_S)
    assert {template.modality for template in replayed.templates} >= {"gait", "skeleton"}
    assert set(replayed.templates) == {template for seen in live for template in seen.templates}
    span_s = min(seen.start_s for seen in live), max(seen.end_s for seen in live)
    assert (replayed.start_s + UPTIME_S, replayed.end_s + UPTIME_S) == pytest.approx(
        span_s, abs=1e-6
    )


@pytest.mark.parametrize(("other", "counts"), [("not_a_person", [2, 0]), ("too_short", [1, 1, 0])])
def test_only_a_second_person_keeps_two_sensors_sightings_apart(other, counts):
    walk = Sighting(1, 0.0, 3.0, 1.0, (toy_walk(0, 0),))
    seen = [("side", walk), ("lintel", walk), ("side", Sighting(2, 1.0, 2.0, 0.0, (), other))]
    assert [len(sighting.templates) for sighting in _joined(seen)] == counts


def test_a_span_counts_from_the_first_frame(recorded):
    assert observe_recording(recorded[0], 0, 0.4) == []
    with pytest.raises(InputError, match="before 60 s"):
        observe_recording(recorded[0], start_s=60)
