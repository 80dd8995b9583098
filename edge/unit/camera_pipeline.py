"""From a camera's frames to one sighting for each pass of each person."""

from dataclasses import dataclass

from edge.gait.camera.template import gait_template
from edge.template import NoSampleError
from edge.unit.sighting import Sighting
from edge.vision.foreground import CameraBackground, Foreground
from edge.vision.passes import PassCutter
from edge.vision.pose import Pose, PoseNetwork
from edge.vision.track import Track
from edge.vision.tracker import Changes, Tracker
from hal.frames import Frame

DEFAULT_POSE_RUNS_PER_S = 16.0

_LONGEST_GAP_S = 1.0  # across a longer one, whoever is in view may be somebody else


@dataclass
class _Visit:
    """One person's time in view."""

    cutter: PassCutter
    start_s: float
    prominence: float = 0.0
    sampled: bool = False
    failure: str | None = None
    was_crowded: bool = False


class CameraPipeline:
    """The same for a live camera, a file and the simulator."""

    def __init__(self, pose_runs_per_s: float = DEFAULT_POSE_RUNS_PER_S) -> None:
        self.tracker = Tracker(PoseNetwork(), pose_runs_per_s)
        self.foreground: Foreground | None = None
        self._background: CameraBackground | None = None
        self._visits: dict[Track, _Visit] = {}
        self._shape = (0, 0)
        self._time_s = 0.0

    def feed(self, frame: Frame) -> list[Sighting]:
        """The passes that ended with this frame."""
        shape = frame.image.shape[0], frame.image.shape[1]
        unbroken = 0 <= frame.time_s - self._time_s < _LONGEST_GAP_S
        sightings = [] if unbroken and shape == self._shape else self.finish()
        self._shape, self._time_s = shape, frame.time_s
        self._background = self._background or CameraBackground(frame)
        people = [track.figure for track in self.tracker.tracks]
        self.foreground = self._background.subtract(frame, people)
        changes = self.tracker.update(frame.image, self.foreground, frame.time_s)
        for ghost in changes.ghosts:
            self._background.absorb(ghost)
        for track, pose in changes.poses:
            sightings += self._add_pose(track, pose)
        return sightings + self._endings(changes)

    def finish(self) -> list[Sighting]:
        """Ends the passes under way, as when the file ends or the camera is lost."""
        self._background = None
        return self._endings(self.tracker.finish())

    def _add_pose(self, track: Track, pose: Pose) -> list[Sighting]:
        if track not in self._visits:
            self._visits[track] = _Visit(PassCutter(max(self._shape)), pose.time_s)
        visit = self._visits[track]
        visit.prominence = self._prominence(pose, pose.time_s - visit.start_s)
        if track.crowded:  # the outline may hold parts of two people
            visit.was_crowded = True
            return []
        return self._sample(track, visit, visit.cutter.add(pose))

    def _sample(self, track: Track, visit: _Visit, poses: list[Pose]) -> list[Sighting]:
        if not poses:
            return []
        try:
            template = gait_template(poses, self._shape, track.rhythm.loops.frequency_hz())
        except NoSampleError as error:
            visit.failure = error.reason
            return []
        visit.sampled = True
        start_s, end_s = poses[0].time_s, poses[-1].time_s
        prominence = self._prominence(poses[len(poses) // 2], end_s - start_s)
        return [Sighting(track.number, start_s, end_s, prominence, (template,))]

    def _endings(self, changes: Changes) -> list[Sighting]:
        """A person who gave no sample in all their time in view is reported once, with why."""
        sightings = []
        for track in changes.ended:
            if (visit := self._visits.pop(track, None)) is None:
                continue
            sightings += self._sample(track, visit, visit.cutter.finish())
            if not visit.sampled and track.latest.time_s - visit.start_s > 0.3:
                span = visit.start_s, track.latest.time_s
                sightings.append(Sighting(track.number, *span, visit.prominence, (), _why(visit)))
        for thing in changes.objects:
            sightings.append(Sighting(0, thing.first_s, thing.seen_s, 0.0, (), "not_a_person"))
        return sightings

    def _prominence(self, pose: Pose, duration_s: float) -> float:
        return 0.15 * pose.figure.height_px**2 / (self._shape[0] * self._shape[1]) * duration_s


def _why(visit: _Visit) -> str:
    if visit.was_crowded and visit.failure in (None, "too_short"):
        return "hidden_by_another_person"
    return visit.failure or ("not_walking" if visit.cutter.has_stood else "too_short")
