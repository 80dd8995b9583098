"""Static face identity beside the plain pipeline: one detector, one mesh, floats in cv2.dnn."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.face.identity.best_frames import FRAME_VIEWS
from edge.matcher.search import Matcher
from edge.template import Template
from edge.unit.face_watcher import FaceWatcher
from edge.unit.photos import observe_picture
from edge.vision import face_dlib
from edge.vision.face_crop import crop_rgb
from edge.vision.face_detector import FaceDetector
from edge.vision.face_embedder import VIEWS, FaceEmbedder, View, alignment
from edge.vision.face_mesh import FaceMesher
from edge.vision.face_search import FaceSearch
from hal.camera import photo
from hal.camera.video_file import VideoFile
from hal.errors import InputError
from hal.frames import Frame, Image
from tools.bench.face_model import DLIB, dlib_file, some_identity_model
from tools.bench.result import Inputs, Result, real_data
from tools.bench.timing import cpu_ms_each, one_thread

_PICTURES = 120
_GALLERY_PEOPLE = 1000


def speed(inputs: Inputs) -> Iterator[Result]:
    """CPU time with one embedding, with those of a kept frame, and from a frame to a verdict."""
    paths = [inputs.input] if inputs.input else sorted(real_data().glob("talking/*.mpg"))
    if not paths:
        raise InputError(real_data(), "holds no faces; give a photo or a video with --input")
    data = "given" if inputs.input else "real"
    with some_identity_model():
        seen = [image for path in paths for image in _pictures(path, _PICTURES // len(paths))]
        good = [(image, found[0].templates) for image in seen if (found := observe_picture(image))]
        if not (good := [(image, templates) for image, templates in good if templates]):
            raise InputError(paths[0], "shows no usable face")
        images = [image for image, _ in good]
        rivals = [_ours(VIEWS[:1]), _ours(FRAME_VIEWS), _plain()]
        cpu_ms_each(rivals, images[:2])  # each runtime plans its memory on first use
        one_ms, frame_ms, plain_ms = cpu_ms_each(rivals, images)
        yield Result.of_cost("face", one_ms, plain_ms, "ms/face", data)
        yield Result.of_cost("face/kept_frame", frame_ms, plain_ms, "ms/face", data)
        yield Result("face/verdict", _verdict_ms(images, good[0][1][0]), None, "ms", None, data)


def _pictures(path: Path, count: int) -> list[Image]:
    if path.suffix.lower() in photo.SUFFIXES:
        return [photo.read_photo(path)] * count
    with VideoFile(path) as video:
        return [frame.image for frame in islice(video, count)]


def _ours(views: Sequence[View]) -> Callable[[Image], None]:
    search, embedder = FaceSearch(), FaceEmbedder()

    def run(image: Image) -> None:
        found = search.close.detect(image) or search.far.detect(image)
        if found and (mesh := search.settle(image, found[0])):
            embedder.embed(image, mesh, views)

    return run


def _plain() -> Callable[[Image], None]:
    detector, mesher, recipe = FaceDetector(), FaceMesher(), DLIB.identity
    assert recipe
    floats = face_dlib.convert(dlib_file().read_bytes(), quantised=False)
    net = cv2.dnn.readNetFromTFLite(np.frombuffer(floats, np.uint8))

    def run(image: Image) -> None:
        found = detector.detect(image)
        if found and (mesh := mesher.fit(image, found[0])):
            crop = crop_rgb(image, alignment(recipe, mesh), recipe.input_px)
            net.setInput(cv2.dnn.blobFromImage(crop, 1 / recipe.scale, mean=recipe.mean))
            net.forward()

    return run


def _verdict_ms(images: Sequence[Image], enrolled: Template) -> float:
    """The slowest, from a frame with a new face in it to a search of a large gallery."""
    matcher = Matcher((str(person), enrolled) for person in range(_GALLERY_PEOPLE))
    watcher, slowest_s = FaceWatcher(), 0.0
    with one_thread():
        for image in images:
            start_s = time.thread_time()
            watcher.feed(Frame(0, 0.0, image))
            for face in watcher.faces[:1]:
                matcher.identify(face.sighting().templates)
            slowest_s = max(slowest_s, time.thread_time() - start_s)
            watcher.finish()
    return 1000 * slowest_s
