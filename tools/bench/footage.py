"""The video that the per-pixel kernels are timed on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from hal.camera.video_file import VideoFile
from hal.frames import Image
from hal.sim import film_walk
from tools.bench.result import Inputs, real_data

SIZE_PX = (640, 480)
_MOST_FRAMES = 300
# A seated person indoors, walkers under passing clouds, and a walker filmed by hand.
_REAL_CLIPS = (
    "four_cameras/cam1/video.avi",
    "background/sunlight.mp4",
    "kth/whole/person01_walking_d1_uncomp.avi",
)


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path | None  # None for the simulated doorway
    data: str

    def frames(self, grey: bool) -> Iterator[tuple[Image, float]]:
        """Its first pictures at SIZE_PX, each with the seconds since the one before."""
        camera = VideoFile(self.path) if self.path else film_walk(person=1, size_px=SIZE_PX)
        with camera:
            for frame in islice(camera, _MOST_FRAMES):
                image = cv2.resize(frame.image, SIZE_PX)
                if grey != (image.ndim == 2):
                    image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if grey else cv2.COLOR_GRAY2BGR)
                yield np.asarray(image, np.uint8), 1 / camera.rate_hz


def clips(inputs: Inputs) -> list[Clip]:
    """The given file, else the real footage, else the simulated doorway."""
    if inputs.input:
        return [Clip(inputs.input, "given")]
    paths = [real_data() / name for name in _REAL_CLIPS]
    return [Clip(path, "real") for path in paths if path.is_file()] or [Clip(None, "simulated")]
