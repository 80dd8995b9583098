"""Getting an identity network, doing without one, and putting another in its place."""

import bz2
import hashlib
import os
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import cv2
import numpy as np
import pytest

from edge.matcher.search import Matcher
from edge.unit.photos import observe_photo
from edge.vision import face_dlib, models
from edge.vision.face_embedder import FaceEmbedder
from edge.vision.face_graph import Graph
from edge.vision.face_recipe import Recipe
from edge.vision.model_sources import ModelError, WebFile
from edge.vision.network import Network
from tests.face_models import face_models, no_face_model  # noqa: F401
from tools.bench.face_model import DLIB, dlib_file

WEIGHTS = b"a maker's weights"


@pytest.fixture
def maker(no_face_model, tmp_path, monkeypatch):  # noqa: F811
    """The folder that a local web server offers in the maker's place."""
    folder = tmp_path / "maker"
    folder.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        source = WebFile(f"http://127.0.0.1:{server.server_port}/{DLIB.file_name}.bz2")
        digest = hashlib.sha256(WEIGHTS).hexdigest()
        model = replace(DLIB, source=source, sha256=digest, convert=bytes.upper)
        monkeypatch.setitem(models.MODELS, DLIB.name, model)
        yield folder
        server.shutdown()


def offer(folder, content):
    (folder / f"{DLIB.file_name}.bz2").write_bytes(content)


def test_it_is_downloaded_only_when_named(maker):
    offer(maker, bz2.compress(WEIGHTS))
    assert models.install() == []
    with pytest.raises(
        ModelError, match=r"\Ano face identity model .*models install --from DIR`\Z"
    ):
        FaceEmbedder()
    assert models.install(names=models.MODELS) == [DLIB.name]
    assert models.model_path(DLIB.name).read_bytes().startswith(WEIGHTS.upper())


def test_without_it_the_rest_is_installed_and_the_lack_is_told(maker, monkeypatch):
    others, steps = models.cache_folder(), []
    monkeypatch.setenv("STRIDEGATE_MODELS", str(maker / "cache"))
    assert len(models.install(others, steps.append)) == len(models.MODELS) - 1
    assert steps[-1].startswith(f"Faces need {DLIB.file_name}")
    assert models.install(None, steps.append, models.MODELS) == []
    assert "404" in steps[-1]
    assert models.identity_model() is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bz2.compress(b"other"), "wrong SHA-256"), (bz2.compress(WEIGHTS)[:-9], "truncated")],
)
def test_a_bad_download_is_refused(maker, content, cause):
    offer(maker, content)
    with pytest.raises(ModelError, match=cause):
        models.install(names=[DLIB.name])
    assert models.identity_model() is None


def test_a_damaged_conversion_is_made_again_without_a_download(maker, tmp_path):
    offer(tmp_path, bz2.compress(WEIGHTS))
    models.install(tmp_path)
    os.truncate(models.model_path(DLIB.name), 40)
    with pytest.raises(ModelError, match="damaged"):
        models.model_path(DLIB.name)
    assert models.install(names=[DLIB.name]) == [DLIB.name]


def test_eight_bit_filters_agree_with_floats_in_another_runtime(face_models, data):  # noqa: F811
    face = cv2.resize(cv2.imread(str(data / "lfw/0079fa41_0.jpg"))[60:195, 58:193], (150, 150))
    picture = (face[..., ::-1].astype(np.float32) - 115) / 256
    floats = face_dlib.convert(dlib_file().read_bytes(), quantised=False)
    net = cv2.dnn.readNetFromTFLite(np.frombuffer(floats, np.uint8))
    net.setInput(cv2.dnn.blobFromImage(picture))
    exact, quick = net.forward().ravel(), Network(DLIB.name).run(picture)[0].ravel()
    assert np.linalg.norm(quick - exact) < 0.025 * np.linalg.norm(exact)


def thumbnail_tflite():
    graph = Graph(112, quantised=False)
    return graph.serialise(graph.average_pool(graph.input, size=14, stride=14))


def thumbnail_onnx():
    """The same network, in the field numbers of onnx.proto."""

    def field(number, *parts):
        if isinstance(parts[0], int):
            return bytes([number << 3, parts[0]])
        body = b"".join(parts)
        length = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
        return bytes([number << 3 | 2, *length]) + body

    def tensor(name, side):
        shape = field(2, *(field(1, field(1, size)) for size in (1, 3, side, side)))
        return field(1, name) + field(2, field(1, field(1, 1), shape))

    sizes = [field(5, field(1, n), field(8, 14) * 2) for n in (b"kernel_shape", b"strides")]
    node = field(1, field(1, b"in"), field(2, b"out"), field(4, b"AveragePool"), *sizes)
    graph = field(7, node, field(11, tensor(b"in", 112)), field(12, tensor(b"out", 8)))
    return field(1, 7) + graph + field(8, field(2, 13))


@pytest.mark.parametrize(
    ("suffix", "make"), [("tflite", thumbnail_tflite), ("onnx", thumbnail_onnx)]
)
def test_a_manifest_entry_is_enough_for_another_network(maker, data, monkeypatch, suffix, make):
    (maker / f"thumbnail.{suffix}").write_bytes(make())
    points = {33: (30.0, 50.0), 263: (82.0, 50.0), 13: (56.0, 90.0)}
    entry = models.Model(
        f"thumbnail.{suffix}",
        hashlib.sha256(make()).hexdigest(),
        "Apache-2.0",
        WebFile(str(models.MODELS[DLIB.name].source).replace(DLIB.file_name, "unused")),
        Recipe(112, points, mean=(127.5,) * 3, scale=128.0, look_alike_distance=0.2),
    )
    monkeypatch.setitem(models.MODELS, entry.name, entry)
    assert models.install(maker) == ["thumbnail"]
    ann, bob = (
        observe_photo(data / f"lfw/{person}_0.jpg")[0].templates
        for person in ("0079fa41", "02d86c59")
    )
    assert ann[0].extractor.startswith("face-512/1+thumbnail@")
    matcher = Matcher([("ann", ann[0])])
    assert [matcher.identify(ann).person, matcher.identify(bob).person] == ["ann", None]
