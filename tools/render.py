"""Draws what the camera pipeline sees: foreground, tracks, outlines, joints and phasors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from edge.gait.camera.harmonics import Phasors
from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.files import is_video
from edge.vision import pose
from edge.vision.foreground import Foreground
from edge.vision.track import Track
from hal.camera.video_file import VideoFile, VideoWriter
from hal.errors import InputError
from hal.frames import Frame, Image
from tools.lists import Clip
from tools.observing import Observation, observe_one_video

_LEAST_ROWS = 480  # smaller video is enlarged, so that lines and text stay legible
_FOREGROUND_BGR = (255, 160, 0)
_TRACK_BGR = ((80, 220, 80), (60, 160, 255), (230, 110, 230), (60, 230, 230), (110, 110, 255))
_LIMBS = (
    (pose.SHOULDERS, pose.ELBOWS, pose.WRISTS),
    (pose.SHOULDERS, pose.HIPS, pose.KNEES, pose.ANKLES, pose.TOES),
)
_BRIGHTEST_PHASOR = 0.4


@contextmanager
def rendering(
    path: str, out: Path, pose_runs_per_s: float | None
) -> Iterator[Iterator[Observation]]:
    """Like `observing`, for one video, which it writes to `out` with the drawing on it."""
    if not is_video(path):
        raise InputError(path, "not a video, and only a video can be drawn on")
    with VideoFile(path) as video:
        rate_hz = video.rate_hz
    if out.exists() and out.samefile(path):
        raise InputError(out, "this is the video being read; give the drawing another name")
    with VideoWriter(out, rate_hz) as writer:

        def write(frame: Frame, pipeline: CameraPipeline) -> None:
            writer.write(draw(frame.image, pipeline.foreground, pipeline.tracker.tracks))

        seen = observe_one_video(Clip(path), pose_runs_per_s, write)
    yield iter([seen])


def draw(image: Image, foreground: Foreground | None, tracks: Sequence[Track]) -> Image:
    """A colour copy of the picture, with the rest drawn on it."""
    zoom = max(_LEAST_ROWS / len(image), 1.0)
    colour = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    canvas = np.asarray(cv2.resize(colour, None, fx=zoom, fy=zoom), np.uint8)
    if foreground is not None:
        moving = cv2.resize(foreground.mask, canvas.shape[1::-1]) > 127
        canvas[moving] = 0.65 * canvas[moving] + 0.35 * np.array(_FOREGROUND_BGR)
    for slot, track in enumerate(tracks):
        _draw_track(canvas, track, zoom, slot)
    return canvas


def phasor_picture(phasors: Phasors, rows: int) -> Image:
    """Phase as hue, and strength as brightness."""
    hue = np.angle(phasors) % (2 * np.pi) * (90 / np.pi)
    value = 255 * np.minimum(np.abs(phasors) / _BRIGHTEST_PHASOR, 1)
    hsv = np.stack([hue, np.full_like(hue, 255), value], axis=-1).astype(np.uint8)
    size = rows * phasors.shape[1] // phasors.shape[0], rows
    return np.asarray(cv2.resize(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), size), np.uint8)


def _draw_track(canvas: Image, track: Track, zoom: float, slot: int) -> None:
    colour = _TRACK_BGR[(track.number - 1) % len(_TRACK_BGR)]
    x0, y0, x1, y1 = track.figure.scaled(zoom).box(width=0.6, height=1.1)
    cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, 1)
    label = f"#{track.number}  {track.rhythm.loops.frequency_hz():.2f} Hz"
    cv2.putText(canvas, label, (x0 + 3, max(y0, 0) + 14), cv2.FONT_HERSHEY_PLAIN, 1, colour)

    # The network runs on some frames only, so its last result is carried along with the track.
    seen = track.latest
    shift = np.subtract(track.figure[:2], seen.figure[:2])
    contours, _ = cv2.findContours(seen.mask // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outlines = [
        cv2.transform(contour.astype(float), seen.mask_to_frame[:2]) for contour in contours
    ]
    limbs = [seen.points_px[list(side)] for limb in _LIMBS for side in zip(*limb, strict=True)]
    for lines, closed, line_bgr in ((outlines, True, colour), (limbs, False, (255, 255, 255))):
        placed = [((line + shift + 0.5) * zoom).astype(np.int32) for line in lines]
        cv2.polylines(canvas, placed, closed, line_bgr, 1, cv2.LINE_AA)

    inset = phasor_picture(track.rhythm.loops.phasors(), rows=len(canvas) // 4)
    rows, columns = inset.shape[:2]
    cv2.rectangle(inset, (0, 0), (columns - 1, rows - 1), colour, 2)
    if (slot + 1) * columns <= canvas.shape[1]:
        canvas[-rows:, slot * columns : (slot + 1) * columns] = inset
