"""Real skeleton files, from the file to the verdict."""

import csv

import pytest

from edge.matcher.search import Matcher
from edge.unit.skeleton_files import observe_skeleton_file


def test_only_travelling_gaits_give_a_sample(data):
    reasons = {p.stem: observe_skeleton_file(p)[0].reason for p in data.glob("actions/*.c3d")}
    assert len(reasons) > 5
    for name, reason in reasons.items():
        assert reason == (None if name.startswith(("walk", "run")) else "not_walking"), name


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("marker_files/opensim_walk_free_01.trc", None),
        ("full_body/2014001_C4_05.c3d", None),
        ("marker_files/bmclab_walk.trc", "missing_shoulders_elbows_wrists"),
        ("marker_files/opensim_dataWithEformat.trc", "too_short"),
    ],
)
def test_a_marker_file_gives_a_template_or_what_it_lacks(data, name, reason):
    (sighting,) = observe_skeleton_file(data / name)
    assert sighting.reason == reason
    assert len(sighting.templates) == (reason is None)


def test_an_uncalibrated_door_knows_its_people_and_few_strangers(data):
    with (data / "head_on/list.csv").open() as file:
        rows = list(csv.DictReader(file))
    enrolled, probes = [], []
    for row in rows:
        (template,) = observe_skeleton_file(data / "head_on" / row["path"])[0].templates
        (enrolled if row["role"] == "enroll" else probes).append((row["person"], template))

    matcher = Matcher(enrolled)
    verdicts = [(person, matcher.identify([template])) for person, template in probes]
    assert sum(v.candidates[0].person == person for person, v in verdicts) >= 0.98 * len(probes)
    assert sum(v.person == person for person, v in verdicts) >= 0.9 * len(probes)

    strangers = []
    for alone in {person for person, _ in enrolled}:
        matcher = Matcher(sample for sample in enrolled if sample[0] == alone)
        strangers += [matcher.identify([t]).decision for person, t in probes if person != alone]
    assert strangers.count("match") <= 0.015 * len(strangers)
