"""The unit service: each sensor through its pipeline, and each finished pass to the matcher."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from edge.link.client import LinkClient
from edge.unit.asker import Asker, PassVerdict
from edge.unit.sighting import Sighting
from hal.errors import DeviceError, ReadTimeoutError
from hal.frames import Sensor

READ_TIMEOUT_S = 0.2
SILENCE_IS_A_FAULT_S = 1.0
STALE_PASS_S = 5.0  # on the sensor's clock; the process may have been frozen meanwhile
SHUTDOWN_S = 1.0  # a thread that is blocked for longer is left behind
_SUPERVISE_S = 0.1

log = logging.getLogger(__name__)


class Timed(Protocol):
    @property
    def time_s(self) -> float: ...


FrameT = TypeVar("FrameT", bound=Timed)
FrameT_contra = TypeVar("FrameT_contra", contravariant=True)


class Pipeline(Protocol[FrameT_contra]):
    def feed(self, frame: FrameT_contra) -> list[Sighting]:
        """The passes that ended with this frame."""

    def in_view(self) -> list[Sighting]:
        """What is known so far of the people still there, the nearest first."""

    def finish(self) -> list[Sighting]:
        """Ends the passes still under way. More frames may follow."""


@dataclass(frozen=True)
class Source(Generic[FrameT]):
    name: str
    sensor: Sensor[FrameT]
    pipeline: Pipeline[FrameT]


class UnitService:
    """Runs once, and closes the sensors and the client. `report` is called on the link's thread."""

    def __init__(
        self,
        sources: Sequence[Source[Any]],
        client: LinkClient,
        report: Callable[[PassVerdict], None],
        deadline_s: float,
    ) -> None:
        self._sources = sources
        self._asker = Asker(client, report, deadline_s)
        self._stopping = threading.Event()
        self._failures: list[Exception] = []

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set, or every sensor has ended and every pass has its verdict.

        An unexpected failure in any thread is raised here, once the passes before it are decided.
        `stop` is only ever read, so a signal handler may set it.
        """
        no_more = threading.Event()
        watchers = [self._start(self._watch, source) for source in self._sources]
        link = self._start(self._asker.run, self._stopping, no_more)
        dropped = 0
        try:
            while link.is_alive() and not stop.is_set():
                link.join(_SUPERVISE_S)
                if self._failures or not any(watcher.is_alive() for watcher in watchers):
                    no_more.set()
                if self._asker.dropped > dropped:
                    dropped = self._asker.dropped
                    log.warning("%d passes dropped so far: verdicts are not being taken", dropped)
        finally:
            self._stopping.set()
            give_up_s = time.monotonic() + SHUTDOWN_S
            for thread in (link, *watchers):
                thread.join(max(0.0, give_up_s - time.monotonic()))
        if self._failures:
            raise self._failures[0]

    def _start(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self._failures.append(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _watch(self, source: Source[Any]) -> None:
        heard_s, faulty = time.monotonic(), False
        with closing(source.sensor) as sensor:
            while not self._stopping.is_set():
                try:
                    frame = sensor.read(READ_TIMEOUT_S)
                except DeviceError as error:
                    timed_out = isinstance(error, ReadTimeoutError)
                    brief = timed_out and time.monotonic() - heard_s < SILENCE_IS_A_FAULT_S
                    if not (faulty or brief):
                        faulty = True
                        log.warning("sensor fault: %s", error)
                        self._abandon_passes(source)
                    if not timed_out:
                        self._stopping.wait(READ_TIMEOUT_S)
                    continue
                if faulty:
                    faulty = False
                    log.info("%s: frames are coming again", source.name)
                if frame is None:
                    for sighting in source.pipeline.finish():
                        self._asker.submit(source.name, sighting)
                    return
                for sighting in source.pipeline.feed(frame):
                    if sighting.templates and frame.time_s - sighting.end_s > STALE_PASS_S:
                        sighting = replace(sighting, templates=(), reason="stale_pass")
                    self._asker.submit(source.name, sighting)
                heard_s = time.monotonic()

    def _abandon_passes(self, source: Source[Any]) -> None:
        """Who is at the door now is not known, so a pass cut short by a fault is not matched."""
        for sighting in source.pipeline.finish():
            self._asker.submit(source.name, replace(sighting, templates=(), reason="sensor_fault"))
