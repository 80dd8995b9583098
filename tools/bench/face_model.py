"""dlib's network for tests and benchmarks, which must run where its maker is out of reach."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from edge.vision import models

DLIB = models.MODELS["dlib_face_recognition_resnet_model_v1"]


def dlib_file() -> Path:
    """The installed file, or else the identical one that the `dev` extra brings."""
    installed = models.cache_folder() / DLIB.file_name
    if installed.is_file():
        return installed
    package = find_spec("face_recognition_models")  # importing it needs the retired pkg_resources
    if package is None or package.origin is None:
        raise models.no_identity_model()
    return Path(package.origin).with_name("models") / DLIB.file_name


def fill_cache(folder: Path) -> None:
    """Makes a model cache with dlib's network in it, and leaves the user's own without."""
    models.install()
    for model in models.MODELS.values():
        if not model.identity:
            shutil.copy(models.model_path(model.name), folder)
    source = dlib_file().parent
    with patch.dict(os.environ, STRIDEGATE_MODELS=str(folder)):
        models.install(source, names=[DLIB.name])


@contextmanager
def some_identity_model() -> Iterator[None]:
    if models.identity_model():
        yield
        return
    with TemporaryDirectory() as folder:
        fill_cache(Path(folder))
        with patch.dict(os.environ, STRIDEGATE_MODELS=folder):
            yield
