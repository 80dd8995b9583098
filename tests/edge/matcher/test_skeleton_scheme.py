"""A calibrated site matches a short walk with the part of an enrolment that has its view."""

import numpy as np
import pytest

from edge.gait.skeleton.encoding import encode_rows
from edge.gait.skeleton.features import ROW_LENGTH
from edge.gait.skeleton.template import FAMILY
from edge.matcher.calibration import Calibration, calibrate
from edge.matcher.search import Matcher
from edge.template import Template

PEOPLE = 40


def template(rows):
    return Template("skeleton", f"{FAMILY}+test", 1.0, encode_rows(rows))


@pytest.fixture(scope="module")
def site():
    """Everybody's two views differ in a way of their own, by more than people do on average."""
    rng = np.random.default_rng(0)
    builds, skews = rng.normal(0, 1, (2, PEOPLE, ROW_LENGTH))

    def rows(person, views):
        noise = rng.normal(0, 0.005, (len(views), ROW_LENGTH))
        return 0.003 * builds[person] + 0.02 * np.outer(views, skews[person]) + noise

    walks = [(str(p), template(rows(p, [0, 1, 1, -1, -1]))) for p in range(PEOPLE) for _ in "abc"]
    probes = [template(rows(person, [(-1) ** person])) for person in range(PEOPLE)]
    (calibration,) = calibrate(walks[60:])
    return walks[:30], probes, [Calibration.from_bytes(calibration.to_bytes())]


def test_one_view_finds_its_owner_and_strangers_stay_unknown(site):
    enrolled, probes, calibrations = site
    matcher = Matcher(enrolled, calibrations)
    assert [matcher.identify([probe]).person for probe in probes[:10]] == list("0123456789")
    assert [matcher.identify([probe]).decision for probe in probes[10:20]] == ["unknown"] * 10


def test_short_and_long_enrolments_share_a_gallery(site):
    enrolled, probes, calibrations = site
    matcher = Matcher([*enrolled, ("short", probes[15])], calibrations)
    assert matcher.identify([probes[15]]).person == "short"
    assert matcher.identify([probes[3]]).person == "3"
