"""The site's error rates at each threshold, from its own people's held-out samples."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np
import sqlalchemy as sa

from edge.matcher.calibration import LEAST_PEOPLE, Calibration
from edge.matcher.held_out import held_out_trial
from edge.matcher.scale import Scores
from edge.matcher.schemes import by_extractor, scheme_of
from edge.matcher.search import Matcher
from edge.site.gallery import Sample
from edge.site.names import name_key
from edge.site.schema import calibration_people, people, templates
from edge.site.store import Site
from edge.template import Template

MOST_PEOPLE = 300
_HELD_OUT_IN_TURN = 3  # of each person's samples
_POINTS = 200


class Point(msgspec.Struct, frozen=True):
    threshold: float  # a log-likelihood ratio
    false_accepts: float  # the share of comparisons with someone else that pass it
    misses: float  # the share of comparisons with the right person that do not


class ErrorCurve(msgspec.Struct, frozen=True):
    extractor: str
    modality: str
    enrolled: int
    people: int  # who were scored
    genuine: int  # comparisons
    impostors: int
    verification: Point  # at the threshold for a claimed name
    search: Point  # at the threshold for a search of everyone enrolled
    points: list[Point]


def error_curves(site: Site, false_accept_rate: float | None = None) -> list[ErrorCurve]:
    """One for each extractor with enough people who have several samples. Takes seconds."""
    holders = sa.func.count(templates.c.person_id.distinct())
    with site.database.reading() as connection:
        sizes = connection.execute(sa.select(templates.c.extractor, holders).group_by("extractor"))
        enrolled = {row.extractor: row[1] for row in sizes}
    curves = (_curve(site, *pair, false_accept_rate) for pair in sorted(enrolled.items()))
    return [curve for curve in curves if curve]


def _curve(site: Site, extractor: str, enrolled: int, rate: float | None) -> ErrorCurve | None:
    if (scheme := scheme_of(extractor)) is None:
        return None
    own = templates.c.extractor == extractor
    several = sa.select(templates.c.person_id).where(own).group_by(templates.c.person_id)
    # People's numbers are random, so the lowest are a fair sample.
    several = several.having(sa.func.count() > 1).order_by(templates.c.person_id).limit(MOST_PEOPLE)
    with site.database.reading() as connection:
        chosen = connection.scalars(several).all()
        samples = site.gallery.samples(connection, own, people.c.id.in_(chosen))
        fits = list(map(Calibration.from_bytes, site.gallery.calibrations(connection, [extractor])))
        used = sa.select(calibration_people.c.name_key).filter_by(extractor=extractor)
        seen = set(connection.scalars(used)) if fits and fits[0].projections else set()
    if len(chosen) < LEAST_PEOPLE:
        return None
    scale = fits[0].scale if fits else scheme.default_scale
    unseen = [sample for sample in samples if name_key(sample[0]) not in seen]
    if (count := len({name for name, _ in unseen})) >= LEAST_PEOPLE:
        genuine, impostors = _by_the_matcher(unseen, fits)
    else:  # the site's metric has learnt these people, so others are fitted without them
        trial = held_out_trial(scheme, list(by_extractor(samples)[0][2].values()))
        rows = np.c_[trial.genuine, trial.impostors][np.isfinite(trial.genuine)]
        ratios = np.array([scale.log_ratios(row) for row in rows])
        genuine, impostors, count = ratios[:, 0], ratios[:, 1:].ravel(), len(chosen)
    if not (len(genuine) and len(impostors)):
        return None

    def at(threshold: float | Scores) -> Point:
        accepted, missed = (impostors > threshold).mean(), (genuine <= threshold).mean()
        return Point(float(threshold), float(accepted), float(missed))

    rate, tail = rate or scheme.false_accept_rate, scale.tail(enrolled)
    marks = at(tail.threshold(rate)), at(tail.threshold(rate / enrolled))
    ends = [*np.quantile(impostors, [0.05, 1]), *np.quantile(genuine, [0, 0.95])]
    ends += [mark.threshold + margin for mark in marks for margin in (-1, 1)]
    points = list(map(at, np.linspace(min(ends), max(ends), _POINTS)))
    return ErrorCurve(
        extractor, scheme.modality, enrolled, count, len(genuine), len(impostors), *marks, points
    )


def _by_the_matcher(samples: Sequence[Sample], fits: list[Calibration]) -> tuple[Scores, Scores]:
    """Each person's samples take turns as the probe, while the rest stay enrolled."""
    held: dict[str, list[Template]] = defaultdict(list)
    for name, template in samples:
        held[name].append(template)
    genuine: list[float] = []
    impostors: list[float] = []
    for turn in range(_HELD_OUT_IN_TURN):
        rest = ((name, t) for name, own in held.items() for t in own[:turn] + own[turn + 1 :])
        matcher = Matcher(rest, fits)
        for name, own in held.items():
            for found in matcher.identify(own[turn : turn + 1], len(held)).candidates:
                (genuine if found.person == name else impostors).append(found.score)
    return np.array(genuine), np.array(impostors)
