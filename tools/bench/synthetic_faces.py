"""Any number of made-up people, whose face embeddings spread as real ones do.

    faces = SyntheticFaces(100_000, spread=measured_spread() or typical_spread())
    matcher = Matcher(faces.enrolled())
    matcher.identify([faces.probe(7)])  # most likely faces.name(7)

The same spread and seed give the same people in any process.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.face.identity.template import FAMILIES
from edge.matcher.schemes import by_extractor
from edge.template import Template
from edge.unit.photos import observe_photo
from tools.bench.face_model import some_identity_model
from tools.bench.result import real_data

Values = NDArray[np.float64]

_PHOTOS_A_PERSON, _PEOPLE_WITH_ONE_PHOTO = 3, 400
_LEAST_VARIANCE = 1e-4  # as a share of the largest; below lies only rounding
_KINSHIP = 0.7  # correlation of a made-up person with a real one, which keeps the clusters
_PEOPLE_AT_ONCE = 10_000


@dataclass(frozen=True)
class Spread:
    """An embedding is `mean + z @ axes`, where z has unit variance in every direction."""

    mean: Values
    axes: Values
    repeatability: Values  # along each axis, the correlation of two photos of one person
    noise_spread: float  # of the logarithm of the noise's size, from photo to photo
    anchors: Values | None = None  # z of real people


def typical_spread() -> Spread:
    """From a few figures of dlib's network on LFW, with no clusters."""
    length, directions = 128, 75
    variances = 1 / (np.arange(directions) + 4) * np.exp(-np.arange(directions) / 45)
    variances *= 1.74 / variances.sum()
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(length, length)))[0]
    axes = np.sqrt(variances)[:, None] * rotation[:directions]
    return Spread(3.06 * rotation[-1], axes, np.linspace(0.84, 0.42, directions), 0.15)


def measured_spread() -> Spread | None:
    """Of the installed network on LFW, which takes some seconds. None without the photos."""
    paths = defaultdict(list)
    for path in sorted(real_data().glob("lfw/*.jpg")):
        paths[path.stem.partition("_")[0]].append(path)
    if not paths:
        return None
    chosen = [name for name in paths if paths[name][1:]]
    chosen += [name for name in paths if not paths[name][1:]][:_PEOPLE_WITH_ONE_PHOTO]
    with some_identity_model():
        samples = [
            (name, template)
            for name in chosen
            for path in paths[name][:_PHOTOS_A_PERSON]
            for subject in observe_photo(path)[:1]
            for template in subject.templates
        ]
    ((_, _, people),) = by_extractor(samples)
    return spread_of([np.vstack([sample["face"] for sample in own]) for own in people.values()])


def spread_of(people: list[Values]) -> Spread:
    """From each person's embeddings, one a row."""
    photos = np.vstack(people).astype(np.float64)
    mean = photos.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(photos.T))
    kept = variances > _LEAST_VARIANCE * variances.max()
    whitening = directions[:, kept] / np.sqrt(variances[kept])
    changes = np.vstack([np.diff(own, axis=0) for own in people])
    noise, rotation = np.linalg.eigh(whitening.T @ changes.T @ changes @ whitening)
    noise /= 2 * len(changes)
    whitening = whitening @ rotation
    axes = np.linalg.pinv(whitening)
    # Noise of one fixed size would already vary this much in length.
    by_chance = np.sum((noise * (axes**2).sum(axis=1)) ** 2) / (noise @ (axes**2).sum(axis=1)) ** 2
    excess = np.log(np.linalg.norm(changes, axis=1) + 1e-9).var() - by_chance / 2
    anchors = (np.array([own[0] for own in people]) - mean) @ whitening
    return Spread(mean, axes, (1 - noise).clip(0, 1), max(excess, 0) ** 0.5, anchors)


class SyntheticFaces:
    """Each person is enrolled from one photo, which is the hardest case for a search."""

    def __init__(self, people: int, spread: Spread, seed: int = 0) -> None:
        self._spread = spread
        self._rng = np.random.default_rng(seed)
        self._whitening = np.linalg.pinv(spread.axes)
        self.extractor = f"{FAMILIES[len(spread.mean)]}+synthetic"
        self.vectors = np.empty((people, len(spread.mean)), "<f2")
        for start in range(0, people, _PEOPLE_AT_ONCE):
            part = self.vectors[start : start + _PEOPLE_AT_ONCE]
            part[:] = self._new_people(len(part))

    @staticmethod
    def name(person: int) -> str:
        return f"person {person:07}"

    def enrolled(self) -> Iterator[tuple[str, Template]]:
        for person, vector in enumerate(self.vectors):
            yield self.name(person), self._template(vector)

    def probe(self, person: int) -> Template:
        """Another photo of an enrolled person, a different one each time."""
        spread, kept = self._spread, self._spread.repeatability
        own = (self.vectors[person] - spread.mean) @ self._whitening
        change = (kept - 1) * own + np.sqrt(1 - kept**2) * self._rng.normal(size=len(kept))
        size = self._rng.lognormal(-(spread.noise_spread**2), spread.noise_spread)
        return self._template(spread.mean + (own + size * change) @ spread.axes)

    def stranger(self) -> Template:
        return self._template(self._new_people(1)[0])

    def _new_people(self, count: int) -> Values:
        spread = self._spread
        z = self._rng.normal(size=(count, len(spread.axes)))
        if spread.anchors is not None:
            z = _KINSHIP * self._rng.choice(spread.anchors, count) + (1 - _KINSHIP**2) ** 0.5 * z
        return spread.mean + z @ spread.axes

    def _template(self, vector: Values) -> Template:
        return Template("face", self.extractor, 1.0, vector.astype("<f2").tobytes())
