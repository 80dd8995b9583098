import cv2
import msgspec
import numpy as np
import pytest

from edge.matcher.search import Matcher
from edge.unit.files import observe_file
from edge.unit.photos import has_two_subjects, observe_picture
from hal.camera.photo import read_photo
from tests.face_models import face_models  # noqa: F401

pytestmark = pytest.mark.usefixtures("face_models")

ANN, BOB = "lfw/0079fa41_0.jpg", "lfw/02d86c59_0.jpg"


@pytest.fixture
def who(data, face_models):  # noqa: F811
    matcher = Matcher((name, observe_file(data / name)[0].templates[0]) for name in (ANN, BOB))
    return lambda sightings: [matcher.identify(seen.templates).person for seen in sightings]


def test_tight_grey_photos_name_the_enrolled_and_no_stranger(data):
    people = sorted({path.name[:3] for path in data.glob("orl/*.png")})[:12]

    def templates(person, number):
        (sighting,) = observe_file(data / f"orl/{person}_{number:02}.png")
        return sighting.templates

    matcher = Matcher((p, templates(p, n)[0]) for p in people[:8] for n in (1, 2, 3))
    named = [matcher.identify(templates(person, 7)).person for person in people]
    assert named == people[:8] + [None] * 4


def test_side_by_side_are_two_subjects_and_a_bystander_is_not(data, who):
    ann, bob = read_photo(data / ANN), read_photo(data / BOB)
    pair = observe_picture(np.hstack([ann, bob]))
    assert set(who(pair[:2])) == {ANN, BOB}
    assert has_two_subjects(pair)
    ann_in_the_middle = observe_picture(np.hstack([bob, ann, np.zeros_like(ann)]))
    assert who(ann_in_the_middle[:2]) == [ANN, BOB]
    assert not has_two_subjects(ann_in_the_middle)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_that_lost_its_orientation(data, who, quarters):
    assert who(observe_picture(np.rot90(read_photo(data / ANN), quarters).copy())) == [ANN]


def test_a_small_face_in_a_48_megapixel_photo(data, who, tmp_path):
    canvas = np.full((6000, 8000, 3), 120, np.uint8)
    canvas[1800:2200, 5100:5500] = cv2.resize(read_photo(data / ANN), (400, 400))
    cv2.imwrite(str(tmp_path / "phone.jpg"), canvas)
    assert who(observe_file(tmp_path / "phone.jpg")) == [ANN]


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("face_too_small", lambda image: cv2.resize(image, (80, 80), interpolation=cv2.INTER_AREA)),
        ("face_blurred", lambda image: cv2.GaussianBlur(image, (0, 0), 4)),
        ("face_too_dark", lambda image: image // 9),
        ("face_too_bright", lambda image: cv2.convertScaleAbs(image, alpha=3.4)),
        ("face_cut_off", lambda image: image[:145].copy()),
    ],
)
def test_a_poor_face_gives_a_reason_and_no_template(data, reason, spoil):
    sighting = observe_picture(spoil(read_photo(data / ANN)))[0]
    assert (sighting.reason, sighting.templates) == (reason, ())


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000, 3), (480, 640, 3)])
def test_noise_holds_no_face(shape):
    assert observe_picture(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_malformed_templates_are_no_sample(data):
    (template,) = observe_file(data / ANN)[0].templates
    matcher = Matcher([("ann", template)])
    for wrong in (b"", template.data[:-1], template.data[:-2], bytes(256), b"\xff" * 256):
        verdict = matcher.identify([msgspec.structs.replace(template, data=wrong)])
        assert verdict.decision == "no_sample"
