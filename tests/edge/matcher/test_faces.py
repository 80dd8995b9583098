import numpy as np

from edge.matcher.calibration import calibrate
from edge.matcher.schemes.face import FACES
from edge.matcher.search import Matcher
from edge.template import Template


def point(rng, distance):
    """Two of these lie about `distance` apart."""
    return rng.normal(0, distance / 16, 128)


def face(values):
    return Template("face", f"{FACES[0].family}+toy", 1.0, values.astype("<f2").tobytes())


def test_look_alikes_mark_a_person_down_and_nobody_is_marked_up():
    rng = np.random.default_rng(0)
    ann = point(rng, 2.0)
    probe = [face(ann + point(rng, 1.0))]

    def score(others_away):
        others = [
            (str(n), face(ann + point(rng, distance))) for n, distance in enumerate(others_away)
        ]
        return Matcher([("ann", face(ann)), *others]).verify("ann", probe).candidates[0].score

    alone = score([])
    assert abs(score([4.0] * 8) - alone) < 1e-3
    assert alone - 2.3 < score([1.5] * 8) < alone - 1


def test_a_calibration_raises_the_threshold_for_similar_people_and_never_lowers_it():
    def scale(apart):
        rng = np.random.default_rng(1)
        people = {str(n): point(rng, apart) for n in range(20)}
        samples = [(n, face(at + point(rng, 0.4))) for n, at in people.items() for _ in range(3)]
        return calibrate(samples)[0].scale

    assert scale(apart=3.0) == FACES[0].default_scale
    assert scale(apart=1.0).tail_centre > FACES[0].default_scale.tail_centre + 0.1
