"""Everybody who is enrolled with one extractor, ready to be scored against."""

from edge.matcher.calibration import Calibration
from edge.matcher.crowding import handicaps
from edge.matcher.metric import index_ranges
from edge.matcher.scale import Scores
from edge.matcher.scheme import Features, Scheme
from edge.matcher.schemes import metric_type


class Gallery:
    def __init__(
        self, scheme: Scheme, people: dict[str, list[Features]], calibration: Calibration | None
    ) -> None:
        self.names = list(people)
        self.scheme = scheme
        self._metric = metric_type(scheme)(scheme, calibration.projections if calibration else None)
        self._scale = calibration.scale if calibration else scheme.default_scale
        self.tail = self._scale.tail(enrolled=len(people))
        self._handicaps = handicaps(scheme, people)
        samples = self._metric.embed([sample for own in people.values() for sample in own])
        self._people = self._metric.average(samples, index_ranges(people.values()))

    def log_ratios(self, probe: Features) -> Scores:
        """In the order of `names`."""
        similarities = self._metric.similarity(self._metric.embed([probe]), self._people)[0]
        return self._scale.log_ratios(similarities) - self._handicaps
