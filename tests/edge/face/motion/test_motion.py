from dataclasses import replace

import msgspec
import numpy as np
import pytest

from edge.face.motion.encoding import SHAPE_TERMS, STEPS, TEXTURE_TERMS, decode, encode
from edge.face.motion.mouth import describe_mouth
from edge.face.motion.template import WordListener, motion_template
from edge.face.motion.utterance import find_utterance
from edge.matcher.schemes.face_motion import FACE_MOTION
from edge.matcher.warping import WarpingMetric
from edge.template import MAX_TEMPLATE_BYTES, NoSampleError
from hal.sim.kiosk import Showing
from tests.kiosk_faces import simulated

OPEN = Showing(12, word="open", duration_s=2.2)


def mouths(showing, rate_hz=15):
    return [describe_mouth(*meshed) for meshed in simulated(showing, rate_hz)]


def test_a_word_is_found_where_it_was_said():
    word = find_utterance(mouths(OPEN))
    assert word[0].time_s == pytest.approx(0.7, abs=0.15)
    assert word[-1].time_s == pytest.approx(1.4, abs=0.2)


def test_a_moving_head_with_still_lips_says_nothing():
    assert not find_utterance(mouths(replace(OPEN, word="", approach_m=0.4)))


def test_a_word_with_its_middle_missing_is_not_used():
    assert not find_utterance([mouth for mouth in mouths(OPEN) if not 0.9 < mouth.time_s < 1.2])


def test_the_listener_waits_for_the_pause():
    listener, heard_s = WordListener(), []
    for mouth in mouths(OPEN):
        listener.add(mouth)
        heard_s += [mouth.time_s] if listener.template else []
    assert 1.7 < heard_s[0] < 2.15
    assert listener.template.modality == "face_motion"
    assert len(msgspec.msgpack.encode(listener.template)) <= MAX_TEMPLATE_BYTES


def test_the_same_word_matches_at_another_distance_and_frame_rate():
    takes = [
        mouths(OPEN),
        mouths(replace(OPEN, take=1, distance_m=0.75, duration_s=1.7), rate_hz=25),
        mouths(replace(OPEN, word="maria")),
    ]
    metric = WarpingMetric(FACE_MOTION)
    embedded = metric.embed([decode(motion_template(find_utterance(t)).data) for t in takes])
    _, same, other = metric.similarity(embedded, embedded)[0]
    assert same > other + 0.2


def test_there_is_no_motion_without_depth():
    frame, points = simulated(OPEN, 15)[0]
    with pytest.raises(NoSampleError, match="no_depth"):
        describe_mouth(replace(frame, depth_m=0 * frame.depth_m), points)


def test_the_static_face_is_taken_out():
    rng = np.random.default_rng(0)
    moving = [rng.normal(size=(9, terms)) for terms in (SHAPE_TERMS, TEXTURE_TERMS)]
    on_a_face = [rows + 50 * rng.normal(size=rows.shape[1]) for rows in moving]
    assert encode(range(9), *moving) == encode(range(9), *on_a_face)


@pytest.mark.parametrize("data", [b"", b"\x01" * 99, bytes(STEPS * (SHAPE_TERMS + TEXTURE_TERMS))])
def test_malformed_data_is_refused(data):
    with pytest.raises(ValueError, match=r"reshape|no motion"):
        decode(data)
