"""Open-set search and verification over the people enrolled at a site."""

from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from edge.matcher.calibration import Calibration
from edge.matcher.metric import Metric, index_ranges
from edge.matcher.scheme import Features, Scheme
from edge.matcher.schemes import by_extractor, decode
from edge.template import Template
from edge.verdict import Candidate, Verdict

# When two people both pass the threshold, the first must be this much likelier to be named.
_LEAST_LEAD = log(2.0)


class _Gallery:
    """Everybody who is enrolled with one extractor."""

    def __init__(
        self,
        scheme: Scheme,
        people: dict[str, list[Features]],
        calibration: Calibration | None,
        false_accept_rate: float | None,
    ) -> None:
        self.names = list(people)
        self.rows = {name: row for row, name in enumerate(people)}
        self.false_accept_rate = false_accept_rate or scheme.false_accept_rate
        self._metric = Metric(scheme, calibration.projections if calibration else None)
        self._scale = calibration.scale if calibration else scheme.default_scale
        samples = self._metric.embed([sample for own in people.values() for sample in own])
        self._people = self._metric.average(samples, index_ranges(people.values()))

    def decide(self, probe: Features, top: int, claimed: str | None) -> Verdict:
        similarities = self._metric.similarity(self._metric.embed([probe]), self._people)[0]
        names, scores = self.names, self._scale.log_ratios(similarities)
        if claimed is not None:
            names, scores = [claimed], scores[[self.rows[claimed]]]
        order = np.argsort(-scores, kind="stable")
        candidates = tuple(Candidate(names[i], float(scores[i])) for i in order[:top])
        threshold = self._scale.threshold(self.false_accept_rate, len(names), len(self.names))
        best, *runner_up = scores[order[:2]]
        if not best > threshold:
            return Verdict("unknown", None, "below_threshold", candidates)
        if runner_up and runner_up[0] > max(threshold, best - _LEAST_LEAD):
            return Verdict("unknown", None, "ambiguous", candidates)
        return Verdict("match", names[order[0]], "above_threshold", candidates)


class Matcher:
    """Holds a gallery in memory and keeps nothing of the probes that it is shown."""

    def __init__(
        self,
        enrolled: Iterable[tuple[str, Template]],
        calibrations: Iterable[Calibration] = (),
        false_accept_rate: float | None = None,
    ) -> None:
        fitted = {calibration.extractor: calibration for calibration in calibrations}
        self._galleries = {
            extractor: _Gallery(scheme, people, fitted.get(extractor), false_accept_rate)
            for extractor, scheme, people in by_extractor(enrolled)
        }

    def identify(self, templates: Sequence[Template], top: int = 5) -> Verdict:
        """Who, if anybody, gave these templates of one pass."""
        return self._decide(templates, top, claimed=None)

    def verify(self, person: str, templates: Sequence[Template]) -> Verdict:
        return self._decide(templates, top=1, claimed=person)

    def _decide(self, templates: Sequence[Template], top: int, claimed: str | None) -> Verdict:
        probes = [(t.extractor, features) for t in templates if (features := decode(t))]
        if not probes:
            return Verdict("no_sample", None, "unreadable_template" if templates else "no_template")
        verdicts = [
            gallery.decide(features, top, claimed)
            for extractor, features in probes
            if (gallery := self._galleries.get(extractor))
            and (claimed is None or claimed in gallery.rows)
        ]
        if not verdicts:
            return Verdict("unknown", None, "not_enrolled" if claimed else "nobody_to_compare")
        return _most_decisive(verdicts)


def _most_decisive(verdicts: list[Verdict]) -> Verdict:
    """The verdict with the strongest evidence, unless two of them name different people."""
    strongest = max(verdicts, key=lambda verdict: [c.score for c in verdict.candidates[:1]])
    if len({verdict.person for verdict in verdicts if verdict.person}) > 1:
        return Verdict("unknown", None, "conflicting_evidence", strongest.candidates)
    return strongest
