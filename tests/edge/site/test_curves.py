import pytest

from edge.site.curves import error_curves
from tests.toy_gait import toy_walk


def enrol(site, people, noise):
    for person in range(people):
        site.people.enroll(f"p{person}", [toy_walk(person, n, noise) for n in range(3)], "signed")


def test_too_few_people_give_no_curve(site):
    enrol(site, 5, 0.1)
    assert error_curves(site) == []


@pytest.mark.parametrize("calibrated", [False, True])
def test_people_who_differ_are_told_apart_at_the_marked_threshold(site, calibrated):
    enrol(site, 20, 0.3)
    if calibrated:
        site.gallery.calibrate_on_enrolments()
    [curve] = error_curves(site)
    assert curve.verification.false_accepts < 0.03 and curve.verification.misses < 0.1
    assert curve.search.threshold >= curve.verification.threshold
    accepts, misses = zip(*((p.false_accepts, p.misses) for p in curve.points), strict=True)
    assert list(accepts) == sorted(accepts, reverse=True) and list(misses) == sorted(misses)
    assert accepts[0] > 0.9 and misses[-1] > 0.9


def test_no_sample_is_scored_against_itself(site):
    enrol(site, 12, noise=30)
    [curve] = error_curves(site)
    assert min(max(p.false_accepts, p.misses) for p in curve.points) > 0.3
