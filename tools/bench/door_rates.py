"""Error rates that a door's modes rest on, from real walks and real faces."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from edge.matcher.calibration import calibrate
from edge.matcher.search import Matcher
from edge.template import Template
from hal.errors import InputError
from tools.bench.face_model import some_identity_model
from tools.bench.result import Inputs, Result, real_data
from tools.evaluation.loading import load_experiment
from tools.evaluation.metrics import measure
from tools.evaluation.roles import split_people
from tools.evaluation.trials import Experiment, Observed
from tools.output import Failures

_FOLDS = 3
_WALKS, _FACES = "kgbd/three_seconds.csv", "lfw/list.csv"
_CLAIMS_A_PROBE = 20  # of other people's badges


def badge(inputs: Inputs) -> Iterator[Result]:
    """Verification by gait at the default threshold. An owner who gives no sample must stop."""
    walks = _load(inputs.input or real_data() / _WALKS)
    gallery = [(o.row.person, template) for o in walks.enrolments for template in o.own]
    rng, owners, others = np.random.default_rng(0), [], []
    for group in split_people(walks.enrolled, walks.enrolled, _FOLDS):
        rest = (o for o in walks.enrolments + walks.probes if o.row.person not in group)
        matcher = Matcher(gallery, calibrate((o.row.person, t) for o in rest for t in o.own))
        for probe in (probe for probe in walks.probes if probe.row.person in group):
            # Badges of the same fold, since a calibration flatters the people it was fitted on.
            badges = rng.permutation(sorted(group - {probe.row.person}))[:_CLAIMS_A_PROBE]
            passes = [
                matcher.verify(claim, probe.most_prominent).decision == "match"
                for claim in (probe.row.person, *badges)
            ]
            owners.append(passes[0])
            others += passes[1:] if probe.most_prominent else []
    data = "given" if inputs.input else "real"
    yield Result("badge_owners", 100 * float(np.mean(owners)), None, "% pass", None, data)
    yield Result("badge_others", 100 * float(np.mean(others)), None, "% pass", None, data)


def fusion(_: Inputs) -> Iterator[Result]:
    """On virtual people, each one real person's walks with another real person's faces."""
    walks = _load(real_data() / _WALKS)
    with some_identity_model():
        faces = _load(real_data() / _FACES)
    pairs: list[tuple[Observed, Observed]] = []
    for walker, face in zip(sorted(walks.enrolled), sorted(faces.enrolled), strict=False):
        for own_walks, own_faces in zip(_rows(walks, walker), _rows(faces, face), strict=True):
            pairs += zip(own_walks, cycle(own_faces))
    missed = {
        name: _missed([_virtual(walk, [(walk, face)[i] for i in used]) for walk, face in pairs])
        for name, used in {"gait": (0,), "face": (1,), "both": (0, 1)}.items()
    }
    unit, data = "% missed where 1% of strangers pass", "virtual people made of real"
    for name in ("gait", "face"):
        yield Result(f"fusion_{name}_alone", missed[name], None, unit, None, data)
    yield Result.of_cost("fusion", missed["both"], min(missed["gait"], missed["face"]), unit, data)


def _load(path: Path) -> Experiment:
    if not path.is_file():
        raise InputError(path, "no such list; point STRIDEGATE_DATA at the real test data")
    return load_experiment(path, _FOLDS, None, Failures())


def _rows(experiment: Experiment, person: str) -> list[list[Observed]]:
    roles = experiment.enrolments, experiment.probes
    return [[o for o in observed if o.row.person == person] for observed in roles]


def _virtual(walk: Observed, parts: Sequence[Observed]) -> Observed:
    own: list[Template] = [template for part in parts for template in part.own]
    return Observed(walk.row, own, [template for part in parts for template in part.most_prominent])


def _missed(observed: Sequence[Observed]) -> float:
    estimate = measure(Experiment(observed).run(_FOLDS).trials).figures()["fnir_at_fpir_1pct"]
    return 100 * estimate.value if estimate else np.nan
