"""The walk-up camera's faces, with real poses: simulated walkers wear real people's faces."""

import cv2
import numpy as np
import pytest

from edge.matcher.search import Matcher
from edge.unit.camera_pipeline import CameraPipeline
from edge.unit.photos import observe_picture
from edge.vision.face_search import FaceSearch
from hal.camera.video_file import VideoFile
from hal.sim import Scene, SimulatedCamera, walker
from hal.skeleton import JOINTS
from tests.face_models import face_models  # noqa: F401

pytestmark = pytest.mark.usefixtures("face_models")

HEAD_M = 0.3  # the side of the square that holds a head
FACE_ABOVE_SHOULDERS_M = 0.2


def head_in(image):
    square = FaceSearch().every_face(image)[0].square()
    side = round(1.5 * square.size_px)
    return cv2.getRectSubPix(image, (side, side), tuple(map(float, square.centre_px)))


def filmed(scene, heads):
    camera = SimulatedCamera(scene, "head_on", size_px=(600, 800), rate_hz=8)
    for frame in camera:
        for actor, head in zip(scene.actors, heads, strict=True):
            if not actor.present(frame.time_s):
                continue
            neck_m = actor.joints_m(frame.time_s)[JOINTS.index("mid_shoulder")]
            face_m = camera.viewpoint.to_sensor(neck_m + np.array([0, 0, FACE_ABOVE_SHOULDERS_M]))
            side_px = HEAD_M * camera.lens.focal_x_px / face_m[2]
            placing = np.c_[
                np.eye(2) * side_px / len(head), camera.lens.project(face_m) - side_px / 2
            ]
            oval = cv2.circle(
                np.zeros(head.shape[:2], np.uint8), [len(head) // 2] * 2, len(head) // 2, 1, -1
            )
            picture, inside = (cv2.warpAffine(layer, placing, (600, 800)) for layer in (head, oval))
            cv2.copyTo(picture, inside, frame.image)
        yield frame


def test_each_walker_gets_their_own_face_with_their_gait(data):
    heads, enrolled = [], []
    for name, path in zip(("left", "right"), sorted(data.glob("talking/*.mpg")), strict=False):
        with VideoFile(path) as video:
            first, *_, last = (frame.image for frame in video)
        heads.append(head_in(first))
        enrolled.append((name, observe_picture(last)[0].templates[0]))
    scene = Scene(
        [
            walker(1, route=((-0.5, 5.0), (-0.5, 1.3))),
            walker(2, route=((0.5, 5.0), (0.5, 1.3)), start_s=2.0),
        ]
    )

    pipeline = CameraPipeline()
    seen = [sighting for frame in filmed(scene, heads) for sighting in pipeline.feed(frame)]
    seen = sorted(seen + pipeline.finish(), key=lambda sighting: sighting.start_s)

    assert [[t.modality for t in s.templates] for s in seen] == 2 * [["gait", "face"]]
    assert [Matcher(enrolled).identify(s.templates).person for s in seen] == ["left", "right"]
    assert {sighting.face_liveness() for sighting in seen} == {"no_depth"}
