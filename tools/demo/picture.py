"""Keeps a few drawn frames of each scenario, and lays them out on one sheet."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.lidar_pipeline import LidarPipeline
from edge.unit.sighting import Sighting
from hal.errors import InputError
from hal.frames import Frame, Image
from hal.lidar import RangeFrame
from tools.render import draw

_INTERVAL_S = 0.35
_ROW_PX, _CAPTION_PX, _WIDTH_PX = 240, 32, 1280


class Snapshots:
    """A pipeline that also draws what it sees while somebody is in view."""

    def __init__(self, pipeline: CameraPipeline | LidarPipeline) -> None:
        self.pictures: list[Image] = []
        self._pipeline = pipeline
        self._drawn_s = -np.inf
        self.in_view, self.finish = pipeline.in_view, pipeline.finish

    def feed(self, frame: Frame | RangeFrame) -> list[Sighting]:
        pipeline = self._pipeline
        if isinstance(pipeline, CameraPipeline) and isinstance(frame, Frame):
            ended = pipeline.feed(frame)
            image, foreground = frame.image, pipeline.foreground
        else:
            assert isinstance(pipeline, LidarPipeline) and isinstance(frame, RangeFrame)
            ended = pipeline.feed(frame)
            assert pipeline.tracker.picture is not None
            image, foreground = pipeline.tracker.picture, None
        if pipeline.tracker.tracks and frame.time_s - self._drawn_s > _INTERVAL_S:
            self._drawn_s = frame.time_s
            self.pictures.append(draw(image, foreground, pipeline.tracker.tracks))
        return ended


def save_sheet(path: Path, rows: Sequence[tuple[str, Sequence[Image]]]) -> None:
    """Each row is a caption and the pictures to choose from."""
    sheet = np.full((len(rows) * (_ROW_PX + _CAPTION_PX), _WIDTH_PX, 3), 32, np.uint8)
    for number, (caption, pictures) in enumerate(rows):
        top = number * (_ROW_PX + _CAPTION_PX) + _CAPTION_PX
        cv2.putText(sheet, caption, (8, top - 10), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (255,) * 3)
        if pictures:
            width = _ROW_PX * pictures[0].shape[1] // pictures[0].shape[0]
            count = min(_WIDTH_PX // width, len(pictures))
            for column in range(count):
                chosen = pictures[len(pictures) * (2 * column + 1) // (2 * count)]
                small = cv2.resize(chosen, (width, _ROW_PX), interpolation=cv2.INTER_AREA)
                sheet[top : top + _ROW_PX, column * width : (column + 1) * width] = small
    try:
        path.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from error
