"""Finds faces with MediaPipe's BlazeFace networks (Bazarevsky et al., 2019)."""

from dataclasses import dataclass
from math import atan2

import cv2
import numpy as np

from edge.vision.face_crop import crop_rgb, square_at
from edge.vision.network import Network, Tensor
from hal.frames import Image

_LEAST_LOGIT = 0.0  # a score of one half
_SAME_FACE_OVERLAP = 0.3  # intersection over union


@dataclass(frozen=True, slots=True)
class Detection:
    score: float  # 0.5 to 1
    centre_px: Tensor  # column, row
    size_px: float  # side of a square from brow to chin
    roll: float  # of the line between the eyes, radians clockwise


class FaceDetector:
    """Finds faces down to about a twentieth of the picture's longer side.

    With `close` it takes a third of the time, and a face must fill about a fifth.
    """

    def __init__(self, close: bool = False) -> None:
        if close:
            name, self._size, grids = "face_detection_short_range", 128, [(16, 2), (8, 6)]
        else:
            name, self._size, grids = "face_detection_full_range_sparse", 192, [(48, 1)]
        self._network = Network(name)
        self._anchors = self._size * np.concatenate([_anchors(*grid) for grid in grids])

    def detect(self, image: Image) -> list[Detection]:
        """The faces in a BGR or grey picture, the surest first."""
        rows, columns = image.shape[:2]
        centre_px = np.array([(columns - 1) / 2, (rows - 1) / 2], np.float32)
        return self.detect_around(image, centre_px, max(rows, columns))

    def detect_around(self, image: Image, centre_px: Tensor, side_px: float) -> list[Detection]:
        """The same within one square, which may reach past the picture's edges."""
        to_frame = square_at(centre_px, side_px, 0.0, self._size)
        crop = crop_rgb(image, to_frame, self._size, cv2.BORDER_CONSTANT)
        boxes, logits = self._network.run(crop * np.float32(2 / 255) - np.float32(1))
        hits = np.flatnonzero(logits[:, 0] > _LEAST_LOGIT)
        boxes, scores = boxes[hits], 0.5 + 0.5 * np.tanh(0.5 * logits[hits, 0])
        centres = (boxes[:, :2] + self._anchors[hits] - 0.5) * to_frame[0, 0] + to_frame[:, 2]
        sizes = boxes[:, 2:4].max(axis=1) * to_frame[0, 0]
        eye_lines = boxes[:, 6:8] - boxes[:, 4:6]
        return _merged(scores, np.column_stack([centres, sizes, eye_lines]).astype(np.float32))


def _anchors(cells: int, each: int) -> Tensor:
    rows, columns = (np.mgrid[:cells, :cells].reshape(2, -1) + 0.5) / cells
    return np.repeat(np.column_stack([columns, rows]), each, axis=0).astype(np.float32)


def _merged(scores: Tensor, squares: Tensor) -> list[Detection]:
    """Averages the squares that overlap, which is steadier than keeping the best of them."""
    found = []
    left = np.argsort(-scores)
    while len(left):
        centres, sizes = squares[left, :2], squares[left, 2:3]
        low, high = centres - sizes / 2, centres + sizes / 2
        shared = (np.minimum(high, high[0]) - np.maximum(low, low[0])).clip(min=0).prod(axis=1)
        same = shared >= _SAME_FACE_OVERLAP * (sizes[:, 0] ** 2 + sizes[0] ** 2 - shared)
        same[0] = True
        mean = scores[left[same]] @ squares[left[same]] / scores[left[same]].sum()
        roll = atan2(mean[4], mean[3])
        found.append(Detection(float(scores[left[0]]), mean[:2], float(mean[2]), roll))
        left = left[~same]
    return found
