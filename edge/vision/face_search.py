"""Looks for faces of any size in one picture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, pi

import numpy as np

from edge.vision.face_detector import Detection, FaceDetector
from edge.vision.face_mesh import FaceMesh, FaceMesher
from edge.vision.network import Tensor
from hal.frames import Image

_TILE_HALVINGS = 3  # reaches faces of 1/160 of the picture's longer side
_LEAST_TILE_PX = 360  # a face that only a smaller tile would show is too small to recognise
_TILE_STRIDE = 0.75
_SURE_SCORE = 0.75
_SURE_PRESENCE = 0.99999  # a mesh forced upright on a face that is upside down stays below this
_SAME_FACE_REACH = 0.4  # between centres, as a share of the larger face
_CENTRAL_REACH = 0.2  # standard deviation, as a share of the picture's longer side


class FaceSearch:
    def __init__(self) -> None:
        self.mesher = FaceMesher()
        # Each misses what the other finds: faces that fill the picture, and small ones.
        self.close, self.far = FaceDetector(close=True), FaceDetector()

    def settle(self, image: Image, detection: Detection) -> FaceMesh | None:
        """A detector frames a face roughly, so the first mesh serves to frame the second."""
        rough = self.mesher.fit(image, detection)
        return self.mesher.fit(image, rough) if rough else None

    def every_face(self, image: Image) -> list[FaceMesh | Detection]:
        """A face that takes no mesh, as in profile or half hidden, is left as a detection."""
        detections = self.close.detect(image) + self.far.detect(image)
        for centre_px, side_px in _tiles(*image.shape[:2]):
            detections += self.far.detect_around(image, centre_px, side_px)
        meshes: list[FaceMesh] = []
        taken: list[Detection] = []
        for detection in detections:
            if not is_among(detection, taken):
                mesh = self._settle_either_way_up(image, detection)
                if mesh and not is_among(mesh.square(), taken):
                    meshes.append(mesh)
                    taken.append(mesh.square())
        for detection in detections:
            if detection.score > _SURE_SCORE and not is_among(detection, taken):
                taken.append(detection)
        return [*meshes, *taken[len(meshes) :]]

    def _settle_either_way_up(self, image: Image, detection: Detection) -> FaceMesh | None:
        mesh = self.settle(image, detection)
        if mesh and mesh.presence > _SURE_PRESENCE:
            return mesh
        turned = self.settle(image, replace(detection, roll=detection.roll + pi))
        return turned if turned and turned.presence > _SURE_PRESENCE else mesh


def is_among(face: Detection, others: Sequence[Detection], reach: float = _SAME_FACE_REACH) -> bool:
    return any(
        np.hypot(*(face.centre_px - other.centre_px)) < reach * max(face.size_px, other.size_px)
        for other in others
    )


def prominence(face: Detection, image: Image) -> float:
    """The share of the picture that a face fills, discounted away from the middle."""
    rows, columns = image.shape[:2]
    off_centre = np.hypot(*(face.centre_px - [columns / 2, rows / 2])) / max(rows, columns)
    centrality = np.exp(-0.5 * (off_centre / _CENTRAL_REACH) ** 2)
    return float(face.size_px**2 / (rows * columns) * centrality)


def _tiles(rows: int, columns: int) -> Iterator[tuple[Tensor, float]]:
    """Overlapping squares, as centre and side, at each halving of the picture."""
    for halvings in range(1, _TILE_HALVINGS + 1):
        side = max(rows, columns) / 2**halvings
        if side < _LEAST_TILE_PX:
            return
        for row in _tile_centres(rows, side):
            for column in _tile_centres(columns, side):
                yield np.array([column, row], np.float32), side


def _tile_centres(length: int, side: float) -> list[float]:
    count = 1 + max(ceil((length - side) / (_TILE_STRIDE * side)), 0)
    return [float(centre) for centre in np.linspace(side / 2, length - side / 2, count)]
