"""Model caches with and without a face identity network."""

import pytest

from edge.vision import models
from tools.bench.face_model import fill_cache


@pytest.fixture
def face_models(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp() / "face_models"
    if not folder.exists():
        filling = tmp_path_factory.mktemp("models")
        fill_cache(filling)
        filling.rename(folder)
    monkeypatch.setenv("STRIDEGATE_MODELS", str(folder))
    return folder


@pytest.fixture
def no_face_model(face_models, tmp_path, monkeypatch):
    folder = tmp_path / "models"
    folder.mkdir()
    for model in models.MODELS.values():
        if not model.identity:
            (folder / model.file_name).symlink_to(face_models / model.file_name)
    monkeypatch.setenv("STRIDEGATE_MODELS", str(folder))
    return folder
