"""Draws what the camera pipeline sees: foreground, tracks, outlines, joints and phasors."""

from os import PathLike

import cv2
import numpy as np

from edge.gait.camera.harmonics import Phasors
from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.files import observe_video
from edge.unit.sighting import Sighting
from edge.vision import pose
from edge.vision.track import Track
from hal.camera.video_file import VideoFile, VideoWriter
from hal.frames import Frame, Image

_LEAST_ROWS = 480  # smaller video is enlarged, so that lines and text stay legible
_FOREGROUND_BGR = (255, 160, 0)
_TRACK_BGR = ((80, 220, 80), (60, 160, 255), (230, 110, 230), (60, 230, 230), (110, 110, 255))
_LIMBS = (
    (pose.SHOULDERS, pose.ELBOWS, pose.WRISTS),
    (pose.SHOULDERS, pose.HIPS, pose.KNEES, pose.ANKLES, pose.TOES),
)
_BRIGHTEST_PHASOR = 0.4


def render_video(
    path: str | PathLike[str], out: str | PathLike[str], pose_runs_per_s: float
) -> list[Sighting]:
    """Observes a video as `observe_file` does, and writes it to `out` with the drawing on it."""
    with VideoFile(path) as video:
        rate_hz = video.rate_hz
    with VideoWriter(out, rate_hz) as writer:
        return observe_video(
            path, None, None, pose_runs_per_s, lambda *fed: writer.write(draw(*fed))
        )


def draw(frame: Frame, pipeline: CameraPipeline) -> Image:
    """The frame that `pipeline` was last fed, in colour."""
    zoom = max(_LEAST_ROWS / len(frame.image), 1.0)
    image = frame.image if frame.image.ndim == 3 else cv2.cvtColor(frame.image, cv2.COLOR_GRAY2BGR)
    canvas = np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom), np.uint8)
    if pipeline.foreground is not None:
        moving = cv2.resize(pipeline.foreground.mask, canvas.shape[1::-1]) > 127
        canvas[moving] = 0.65 * canvas[moving] + 0.35 * np.array(_FOREGROUND_BGR)
    for slot, track in enumerate(pipeline.tracker.tracks):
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
