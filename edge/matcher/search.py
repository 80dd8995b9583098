"""Open-set search and verification over the people enrolled at a site."""

from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from edge.matcher.calibration import Calibration
from edge.matcher.fusion import Witness, fuse
from edge.matcher.gallery import Gallery
from edge.matcher.scheme import Features
from edge.matcher.schemes import by_extractor, decode
from edge.query import Query
from edge.template import Template
from edge.verdict import Candidate, Verdict

# When two people both pass the threshold, the first must be this much likelier to be named.
_LEAST_LEAD = log(2.0)


class Matcher:
    """Holds a gallery in memory and keeps nothing of the probes that it is shown.

    Without a `false_accept_rate`, a query gets the strictest default among its templates.
    """

    def __init__(
        self,
        enrolled: Iterable[tuple[str, Template]],
        calibrations: Iterable[Calibration] = (),
        false_accept_rate: float | None = None,
    ) -> None:
        fitted = {calibration.extractor: calibration for calibration in calibrations}
        self._false_accept_rate = false_accept_rate
        self._galleries = {
            extractor: Gallery(scheme, people, fitted.get(extractor))
            for extractor, scheme, people in by_extractor(enrolled)
        }
        self._names = sorted({name for g in self._galleries.values() for name in g.names})
        self._rows = {name: row for row, name in enumerate(self._names)}
        self._rows_of = {
            extractor: np.array([self._rows[name] for name in gallery.names])
            for extractor, gallery in self._galleries.items()
        }

    def identify(self, templates: Sequence[Template], top: int = 5) -> Verdict:
        """Who, if anybody, gave these templates."""
        return self.answer(Query(tuple(templates)), top)

    def verify(self, person: str, templates: Sequence[Template]) -> Verdict:
        return self.answer(Query(tuple(templates), claimed=person))

    def answer(self, query: Query, top: int = 5) -> Verdict:
        probes = [(t, features) for t in query.templates if (features := decode(t))]
        if not probes:
            reason = "unreadable_template" if query.templates else "no_template"
            return Verdict("no_sample", None, reason)
        heard = [self._witness(*p, query.claimed) for p in probes if self._knows(p[0], query)]
        if all(
            witness.modality == "face_motion" for witness, _ in heard
        ):  # a word only backs a face
            return Verdict(
                "unknown", None, "not_enrolled" if query.claimed else "nobody_to_compare"
            )
        scores, tail = fuse([witness for witness, _ in heard])
        order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        candidates = tuple(Candidate(self._names[i], float(scores[i])) for i in order[:top])
        rate = query.rate_share * min(rate for _, rate in heard)
        passed = scores > tail.threshold(rate / max(len(order), 1))
        if not passed[order[:1]].any():
            return Verdict("unknown", None, "below_threshold", candidates)
        best, *runner_up = order[:2]
        if any(passed[i] and scores[i] > scores[best] - _LEAST_LEAD for i in runner_up):
            return Verdict("unknown", None, "ambiguous", candidates)
        for modality in query.needs:
            if not any(
                w.modality == modality and w.log_ratios[best] > w.tail.threshold(own_rate)
                for w, own_rate in heard
            ):
                return Verdict("unknown", None, f"{modality}_not_confirmed", candidates)
        return Verdict("match", self._names[best], "above_threshold", candidates)

    def _knows(self, template: Template, query: Query) -> bool:
        if template.extractor not in self._galleries:
            return False
        rows = self._rows_of[template.extractor]
        return query.claimed is None or self._rows.get(query.claimed, -1) in rows

    def _witness(
        self, template: Template, features: Features, claimed: str | None
    ) -> tuple[Witness, float]:
        """With its false-accept rate. In a verification it speaks of the claimed person only."""
        gallery = self._galleries[template.extractor]
        log_ratios = np.full(len(self._names), np.nan)
        log_ratios[self._rows_of[template.extractor]] = gallery.log_ratios(features)
        if claimed is not None:
            log_ratios[np.arange(len(log_ratios)) != self._rows[claimed]] = np.nan
        witness = Witness(gallery.scheme.modality, template.quality, log_ratios, gallery.tail)
        return witness, self._false_accept_rate or gallery.scheme.false_accept_rate
