from edge.face.liveness import Liveness
from edge.template import Template
from edge.unit.approach import WALK_KEPT_S, Approach
from edge.unit.sighting import Sighting


def seen(track, who, *modalities, size=1.0, liveness=Liveness.LIVE):
    templates = tuple(Template(modality, who, 1.0, b"") for modality in modalities)
    return Sighting(track, 0.0, 1.0, size, templates, liveness=liveness)


def held(approach, now_s):
    evidence = approach.evidence(now_s)
    return evidence and sorted((t.extractor, t.modality) for t in evidence.templates)


def test_a_lone_walker_gathers_every_sensor_under_one_visitor():
    approach = Approach()
    approach.update("camera", [seen(7, "a", "gait", "face")], 0.0)
    visitor = approach.evidence(0.0).visitor
    assert held(approach, 0.0) == [("a", "gait")]  # the camera's face has no depth
    approach.update("lidar", [seen(1, "a", "skeleton")], 0.2)
    approach.update("camera", [], 0.4)
    approach.update("face", [seen(3, "a", "face")], 0.6)
    assert held(approach, 0.6) == [("a", "face"), ("a", "gait"), ("a", "skeleton")]
    assert approach.evidence(0.6).visitor == visitor


def test_with_two_in_view_one_sensor_speaks_of_the_nearer():
    approach = Approach()
    approach.update("camera", [seen(1, "b", "gait")], 0.0)
    approach.update("lidar", [seen(1, "a", "skeleton", size=2), seen(2, "b", "skeleton")], 0.0)
    assert held(approach, 0.0) == [("a", "skeleton")]
    approach.update("face", [seen(1, "b", "face")], 0.1)
    assert held(approach, 0.1) == [("b", "face")]


def test_two_abreast_give_no_evidence():
    approach = Approach()
    approach.update("camera", [seen(1, "a", "gait", size=1.1), seen(2, "b", "gait")], 0.0)
    assert approach.evidence(0.0) is None


def test_somebody_further_back_cannot_vouch_for_whoever_is_at_the_door():
    approach = Approach()
    approach.update("lidar", [seen(1, "thief", "skeleton", size=4)], 0.0)
    approach.update("lidar", [seen(2, "owner", "skeleton")], 0.5)
    assert held(approach, 0.5) == [("thief", "skeleton")]
    before = approach.evidence(0.5).visitor
    approach.admit()
    assert held(approach, 0.6) == [("owner", "skeleton")]
    assert approach.evidence(0.6).visitor != before


def test_a_face_that_comes_later_is_not_joined_to_an_earlier_walk():
    approach = Approach()
    approach.update("camera", [seen(1, "a", "gait")], 0.0)
    approach.update("camera", [], 0.1)
    approach.update("face", [seen(1, "b", "face")], 2.5)
    assert held(approach, 2.5) == [("b", "face")]


def test_a_photo_gives_no_face_and_says_why():
    approach = Approach()
    approach.update("face", [seen(1, "a", "face", liveness=Liveness.FLAT)], 0.0)
    evidence = approach.evidence(0.0)
    assert (evidence.templates, evidence.face_refusal) == ((), Liveness.FLAT.value)


def test_evidence_ends_with_time_with_silence_and_with_a_fault():
    left, silent, faulty = Approach(), Approach(), Approach()
    for approach in (left, silent, faulty):
        approach.update("camera", [seen(1, "a", "gait")], 0.0)
    left.update("camera", [], 0.1)
    faulty.lose("camera")
    assert held(left, 2.0) == [("a", "gait")]
    assert left.evidence(WALK_KEPT_S) is silent.evidence(2.0) is faulty.evidence(0.1) is None


def test_somebody_who_walks_up_behind_is_not_joined_to_the_face_at_the_door():
    approach = Approach()
    for now_s in (0.0, 0.8, 1.6):
        approach.update("face", [seen(1, "a", "face")], now_s)
    approach.update("camera", [seen(1, "b", "gait")], 1.6)
    assert held(approach, 1.6) == [("a", "face")]


def test_a_walk_grows_until_it_is_whole_or_the_walker_stops_or_leaves():
    def after(quality):
        return [Sighting(1, 0.0, 1.0, 1.0, (Template("gait", "a", quality, b""),))]

    for last in (after(1.0), after(0.5), []):
        approach = Approach()
        approach.update("camera", after(0.3), 0.0)
        approach.update("camera", after(0.5), 0.9)
        assert approach.evidence(1.0).walk_growing
        now_s = 1.6 if last == after(0.5) else 1.1
        approach.update("camera", last, now_s)
        assert not approach.evidence(now_s).walk_growing
