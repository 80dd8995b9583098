"""The extractors that this release can compare."""

from collections import defaultdict
from collections.abc import Iterable

from edge.matcher.metric import Metric
from edge.matcher.scheme import Features, Scheme
from edge.matcher.schemes.camera_gait import CAMERA_GAIT
from edge.matcher.schemes.face import FACES
from edge.matcher.schemes.face_motion import FACE_MOTION
from edge.matcher.schemes.lidar import LIDAR
from edge.matcher.schemes.skeleton import SKELETON
from edge.matcher.warping import WarpingMetric
from edge.template import Template

_SCHEMES: tuple[Scheme, ...] = (
    CAMERA_GAIT,
    SKELETON,
    LIDAR,
    *FACES,
    FACE_MOTION,
)


def scheme_of(extractor: str) -> Scheme | None:
    family = extractor.partition("+")[0]
    return next((scheme for scheme in _SCHEMES if scheme.family == family), None)


def metric_type(scheme: Scheme) -> type[Metric] | type[WarpingMetric]:
    return WarpingMetric if scheme.rows_are_steps else Metric


def decode(template: Template) -> Features | None:
    """None for a template that is malformed, or made by an extractor unknown to this release."""
    scheme = scheme_of(template.extractor)
    try:
        return scheme.decode(template.data) if scheme else None
    except ValueError:
        return None


def by_extractor(
    samples: Iterable[tuple[str, Template]],
) -> list[tuple[str, Scheme, dict[str, list[Features]]]]:
    """Each extractor with its scheme, and its readable samples by person in name order."""
    grouped: dict[str, dict[str, list[Features]]] = defaultdict(lambda: defaultdict(list))
    for person, template in samples:
        if features := decode(template):
            grouped[template.extractor][person].append(features)
    return [
        (extractor, scheme, dict(sorted(people.items())))
        for extractor, people in grouped.items()
        if (scheme := scheme_of(extractor))
    ]
