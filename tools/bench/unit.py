"""What the camera's whole path costs a unit, at 640x480 and 30 frames a second."""

import multiprocessing
import resource
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.link.sockets import Address
from edge.site.folder import SiteFolder
from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.service import UnitService
from edge.unit.settings import CameraSettings, MatcherSettings, UnitSettings
from edge.unit.wiring import open_parts
from hal.camera.video_file import VideoFile, VideoWriter
from hal.frames import Frame
from hal.sim import Scene, SimulatedCamera, film_walk, walker
from tools.bench.footage import SIZE_PX
from tools.bench.programs import Program
from tools.bench.result import Inputs, Result, real_data
from tools.bench.timing import cpu_ms_each

_RATE_HZ = 30.0
_EMPTY_FRAMES = 300


def cost(inputs: Inputs) -> Iterator[Result]:
    """Decoding and rendering are not timed."""
    scene = Scene([walker(1, start_s=_EMPTY_FRAMES / _RATE_HZ)])
    empty = islice(SimulatedCamera(scene, size_px=SIZE_PX, rate_hz=_RATE_HZ), _EMPTY_FRAMES)
    (frame_ms,) = cpu_ms_each([CameraPipeline().feed], empty)
    yield Result("unit_empty", frame_ms * _RATE_HZ / 10, None, "% of a core", None, "simulated")

    path = inputs.input or real_data() / "kth/whole/person01_walking_d1_uncomp.avi"
    data = "given" if inputs.input else "real" if path.is_file() else "simulated"
    with tempfile.TemporaryDirectory() as scratch:
        clip = Path(scratch, "walk.mp4")
        _write(film_walk(1, size_px=SIZE_PX) if data == "simulated" else VideoFile(path), clip)
        if speed := _times_real_time(clip):
            yield Result("unit_walker", speed, None, "times real time", None, data)
        # A fresh process, so that the benchmarks before this one do not count.
        with (
            Program.matcher(site := Path(scratch, "site")) as matcher,
            ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool,
        ):
            peak_mb = pool.submit(_peak_mb, clip, site, matcher.listening()).result()
        yield Result("unit_memory", peak_mb, None, "MB", None, data)


def _write(frames: Iterable[Frame], clip: Path) -> None:
    """At the unit's size and rate, repeating pictures where the source is slower."""
    with VideoWriter(clip, _RATE_HZ) as writer:
        written = 0
        for frame in islice(frames, 2 * _EMPTY_FRAMES):
            image = np.asarray(cv2.resize(frame.image, SIZE_PX), np.uint8)
            while written <= frame.time_s * _RATE_HZ:
                writer.write(image)
                written += 1


def _times_real_time(clip: Path) -> float | None:
    """Over the frames with somebody in view, the making of their template included."""
    pipeline, busy_ms = CameraPipeline(), []
    with VideoFile(clip) as video:
        for frame in video:
            watching = bool(pipeline.tracker.tracks)
            (frame_ms,) = cpu_ms_each([pipeline.feed], [frame])
            if watching:
                busy_ms.append(frame_ms)
    return float(1000 / _RATE_HZ / np.mean(busy_ms)) if busy_ms else None


def _peak_mb(clip: Path, site: Path, matcher: Address) -> float:
    settings = UnitSettings(
        camera=CameraSettings(str(clip)), matcher=MatcherSettings(address=matcher)
    )
    UnitService(open_parts(settings, SiteFolder(site)), lambda _: None).run(threading.Event())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
