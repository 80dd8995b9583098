"""Whether one picture of a face is good enough to recognise, and how good."""

from dataclasses import dataclass
from math import asin, degrees, prod

import cv2
import numpy as np

from edge.vision.face_crop import crop_rgb, square_at
from edge.vision.face_mesh import CHEEKS, CHIN, FOREHEAD, OUTER_EYE_CORNERS, FaceMesh
from edge.vision.network import Tensor
from hal.frames import Image

LEAST_FACE_PX = 40.0  # brow to chin

_PATCH_PX = 32
_PATCH_PER_FACE = 0.65  # eyes, nose and mouth, with no hair or background
_CLIPPED_LEVEL = 250


@dataclass(frozen=True, slots=True)
class Quality:
    score: float  # 0 (barely usable) to 1
    reason: str | None  # why it is not usable at all
    patch: Tensor  # the middle of the face in grey, of zero mean and unit length


def judge(image: Image, mesh: FaceMesh) -> Quality:
    square, points = mesh.square(), mesh.points_px
    centre_px = points[[*OUTER_EYE_CORNERS, 61, 291], :2].mean(axis=0)  # with the mouth's corners
    to_frame = square_at(centre_px, _PATCH_PER_FACE * square.size_px, square.roll, 2 * _PATCH_PX)
    fine = cv2.cvtColor(crop_rgb(image, to_frame, 2 * _PATCH_PX), cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(fine.astype(np.float32), (_PATCH_PX,) * 2, interpolation=cv2.INTER_AREA)
    contrast = max(float(grey.std()), 1e-3)
    inside = (points[:, :2] >= 0) & (points[:, :2] < image.shape[1::-1])
    # Each is (measure, where it becomes unusable, where it stops mattering). Light is judged by
    # contrast and clipping, since a limit on brightness would turn away dark skin.
    checks = {
        "face_too_small": (square.size_px, LEAST_FACE_PX, 100.0),
        "face_cut_off": (float(inside.all(axis=1).mean()), 0.8, 1.0),
        "face_turned_away": (_slant_deg(points, *CHEEKS), 50.0, 5.0),
        "face_tilted": (_slant_deg(points, FOREHEAD, CHIN), 45.0, 10.0),
        "face_too_bright": (float((grey > _CLIPPED_LEVEL).mean()), 0.4, 0.0),
        "face_too_dark": (contrast, 6.0, 20.0),
        "face_blurred": (float(cv2.Laplacian(grey, cv2.CV_32F).std()) / contrast, 0.42, 1.0),
        "face_unclear": (mesh.presence, 0.99, 1.0),
    }
    grades = {name: (value - bad) / (good - bad) for name, (value, bad, good) in checks.items()}
    return Quality(
        score=prod(min(max(grade, 0.0), 1.0) for grade in grades.values()) ** 0.5,
        reason=next((name for name, grade in grades.items() if grade <= 0), None),
        patch=np.asarray((grey - grey.mean()) / (contrast * _PATCH_PX), np.float32).ravel(),
    )


def _slant_deg(points: Tensor, start: int, end: int) -> float:
    """How far the line between two points leans out of the picture's plane."""
    line = points[end] - points[start]
    return degrees(asin(min(abs(line[2]) / np.linalg.norm(line), 1.0)))
