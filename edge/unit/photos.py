"""From a photo to one sighting for each face in it."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

from edge.face.identity.quality import judge
from edge.face.identity.template import face_template
from edge.unit.sighting import Sighting
from edge.vision.face_embedder import FaceEmbedder
from edge.vision.face_mesh import FaceMesh
from edge.vision.face_search import FaceSearch, prominence
from edge.vision.models import cache_folder
from hal.camera.photo import read_photo
from hal.frames import Image

_SHOWN_S = 1.0  # a photo counts as a second of video, with everybody in view together
_RIVAL_PROMINENCE = 0.5  # as a share of the first face's

_one_at_a_time = threading.Lock()  # the networks are shared, and keep state while they run


def observe_photo(path: str | PathLike[str]) -> list[Sighting]:
    """The most prominent face first, usable or not. Raises InputError and ModelError."""
    return observe_picture(read_photo(path))


def observe_picture(image: Image) -> list[Sighting]:
    with _one_at_a_time:
        embedder, search = _networks(cache_folder())
        ranked = [
            (prominence(face.square() if isinstance(face, FaceMesh) else face, image), face)
            for face in search.every_face(image)
        ]
        ranked.sort(key=lambda pair: -pair[0])
        sightings = []
        for number, (share, face) in enumerate(ranked, start=1):
            seen = number, 0.0, _SHOWN_S, share * _SHOWN_S
            if not isinstance(face, FaceMesh):
                sightings.append(Sighting(*seen, (), "face_unclear"))
            elif (quality := judge(image, face)).reason:
                sightings.append(Sighting(*seen, (), quality.reason))
            else:
                template = face_template(embedder, embedder.embed(image, face), quality.score)
                sightings.append(Sighting(*seen, (template,)))
        return sightings


def has_two_subjects(sightings: Sequence[Sighting]) -> bool:
    """Whether a photo's second face is so prominent that either might be the one meant."""
    shares = [sighting.prominence for sighting in sightings[:2]]
    return len(shares) == 2 and shares[1] > _RIVAL_PROMINENCE * shares[0]


@lru_cache(maxsize=1)
def _networks(cache: Path) -> tuple[FaceEmbedder, FaceSearch]:
    """Loaded once for each model cache, since that takes longer than a photo does."""
    return FaceEmbedder(), FaceSearch()
