"""Fits a site's metric and score scale, and stores them."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from edge.matcher.metric import Metric, Projection, index_ranges
from edge.matcher.scale import Scores, ScoreScale
from edge.matcher.scheme import Features, Rows, Scheme
from edge.matcher.schemes import by_extractor
from edge.template import Template
from hal.errors import StridegateError

FORMAT_VERSION = 1
LEAST_PEOPLE = 6  # with two samples or more each; fewer say too little about strangers
_FOLDS = 4
_MOST_PROBES_A_FOLD = 1000  # bounds the table of scores at a large site


class CalibrationError(StridegateError):
    """The samples cannot support a calibration, or a stored one cannot be read."""


class _Stored(msgspec.Struct):
    version: int
    extractor: str
    scale: ScoreScale
    projections: dict[str, tuple[bytes, bytes]]  # mean and matrix, each in NumPy's .npy format


@dataclass(frozen=True)
class Calibration:
    extractor: str
    projections: Mapping[str, Projection]
    scale: ScoreScale

    def to_bytes(self) -> bytes:
        arrays = {name: (_save(p.mean), _save(p.matrix)) for name, p in self.projections.items()}
        return msgspec.msgpack.encode(_Stored(FORMAT_VERSION, self.extractor, self.scale, arrays))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            stored = msgspec.msgpack.decode(data, type=_Stored)
            if stored.version != FORMAT_VERSION:
                raise ValueError(f"it has format {stored.version}, from a later release")
            projections = {
                name: Projection(*(np.load(io.BytesIO(array)) for array in arrays))
                for name, arrays in stored.projections.items()
            }
        except (ValueError, EOFError, msgspec.DecodeError) as error:
            raise CalibrationError(f"the stored calibration cannot be read: {error}") from error
        return cls(stored.extractor, projections, stored.scale)


def calibrate(samples: Iterable[tuple[str, Template]]) -> list[Calibration]:
    """One calibration for each extractor that has enough people."""
    calibrations = []
    distinct = dict.fromkeys(samples)  # a repeated file would pass for a person who never varies
    for extractor, scheme, by_person in by_extractor(distinct):
        people = list(by_person.values())
        if sum(len(own) > 1 for own in people) >= LEAST_PEOPLE:
            scale = ScoreScale.fit(*_held_out_scores(scheme, people), people=len(people))
            if scale.slope <= 0:
                raise CalibrationError(
                    "one person's samples are no more alike than different people's; "
                    "check that each has the right name"
                )
            projections = Metric.fit(scheme, people).projections
            calibrations.append(Calibration(extractor, projections or {}, scale))
    if not calibrations:
        raise CalibrationError(
            f"calibration needs at least {LEAST_PEOPLE} people with two or more samples each"
        )
    return calibrations


def _held_out_scores(scheme: Scheme, people: Sequence[list[Features]]) -> tuple[Scores, Scores]:
    """Genuine and impostor similarities, each under a metric that never saw the probe's owner.

    A metric scores the people it was fitted on too well, which would set thresholds too loosely.
    """
    people = sorted(people, key=len)  # deals those with several samples evenly to the folds
    samples = [sample for own in people for sample in own]
    owners = np.repeat(np.arange(len(people)), [len(own) for own in people])
    members = index_ranges(people)
    genuine, impostor = [], []
    for fold in range(_FOLDS):
        metric = Metric.fit(scheme, [own for i, own in enumerate(people) if i % _FOLDS != fold])
        embedded = metric.embed(samples)
        probes = np.flatnonzero(owners % _FOLDS == fold)
        probes = probes[:: -(-len(probes) // _MOST_PROBES_A_FOLD)]
        rows = {name: block[probes] for name, block in embedded.items()}
        scores = metric.similarity(rows, metric.average(embedded, members))
        impostor.append(scores[owners[probes, None] != np.arange(len(people))])
        others = [[i for i in members[owners[probe]] if i != probe] for probe in probes]
        paired = [index for index, rest in enumerate(others) if rest]
        rest_of_own = metric.average(embedded, [others[index] for index in paired])
        genuine.append(metric.similarity(rows, rest_of_own)[paired, np.arange(len(paired))])
    return np.concatenate(genuine), np.concatenate(impostor)


def _save(array: Rows) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
