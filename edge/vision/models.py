"""The pretrained networks: which there are, and a cache that holds checked copies of them."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from edge.vision.model_sources import ModelError, Source, Wheel

Progress = Callable[[str], None]
"""Told of each step, in words, as it begins."""


@dataclass(frozen=True)
class Model:
    file_name: str
    sha256: str
    licence: str
    source: Source

    @property
    def name(self) -> str:
        return Path(self.file_name).stem


@dataclass(frozen=True)
class ModelStatus:
    name: str
    path: Path
    state: Literal["installed", "missing", "damaged"]


_MEDIAPIPE = Wheel(
    project="mediapipe",
    version="0.10.18",
    python_version="3.11",
    platform="manylinux2014_aarch64",
    sha256="a251c9abde6d75534adcdc814e1d7853fa04774558600e29af51a7600eaa5b65",
)

MODELS = {
    model.name: model
    for model in (
        Model(
            "pose_landmark_full.tflite",
            "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
            "Apache-2.0",
            _MEDIAPIPE,
        ),
        Model(
            "face_detection_short_range.tflite",
            "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
            "Apache-2.0",
            _MEDIAPIPE,
        ),
        Model(
            "face_detection_full_range_sparse.tflite",
            "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
            "Apache-2.0",
            _MEDIAPIPE,
        ),
        Model(
            "face_landmark.tflite",
            "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
            "Apache-2.0",
            _MEDIAPIPE,
        ),
    )
}


def cache_folder() -> Path:
    chosen = os.environ.get("STRIDEGATE_MODELS")
    return Path(chosen) if chosen else platformdirs.user_cache_path("stridegate") / "models"


def status() -> list[ModelStatus]:
    return [_status(model) for model in MODELS.values()]


def model_path(name: str) -> Path:
    """The checked file. First use installs it, with the others from the same download."""
    found = _status(MODELS[name])
    if found.state == "damaged":
        raise ModelError(f"{found.path}: the model is damaged; run `stridegate models install`")
    if found.state == "missing":
        source = MODELS[name].source
        with progress_on_stderr() as progress:
            install(None, progress, [m.name for m in MODELS.values() if m.source == source])
    return found.path


def install(
    from_dir: Path | None = None,
    progress: Progress = lambda step: None,
    names: Iterable[str] = MODELS,
) -> list[str]:
    """Fills in what is missing or damaged, and returns the names of those.

    `from_dir` holds the model files or their maker's package; with it, nothing is downloaded.
    Any number of processes may call this at once: one does the work and the others wait.
    """
    models = [MODELS[name] for name in names]
    if from_dir is not None and not from_dir.is_dir():
        raise ModelError(f"{from_dir}: not a folder")
    if not _wanted(models):  # a flashed image's cache is read-only
        return []
    cache = cache_folder()
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / ".lock").open("a") as lock, tempfile.TemporaryDirectory() as scratch:
            fcntl.flock(lock, fcntl.LOCK_EX)
            wanted = _wanted(models)
            if from_dir is None:
                for source in dict.fromkeys(model.source for model in wanted):
                    progress(f"Downloading the models in {source}")
                    source.download(Path(scratch))
            for model in wanted:
                progress(f"Installing {model.name}")
                _store(model, _checked_content(model, from_dir or Path(scratch)))
    except OSError as error:
        where = error.filename or cache
        raise ModelError(f"{where}: cannot install the models: {error.strerror}") from None
    return [model.name for model in wanted]


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    """Prints each step, above a moving bar where standard error is a terminal."""
    from rich import console, progress  # a unit with its models in place never needs it

    stderr = console.Console(stderr=True, markup=False, highlight=False)
    with progress.Progress(
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        disable=not stderr.is_terminal,
    ) as bar:
        bar.add_task("", total=None)
        yield stderr.print


def _wanted(models: Sequence[Model]) -> list[Model]:
    return [model for model in models if _status(model).state != "installed"]


def _status(model: Model) -> ModelStatus:
    path = cache_folder() / model.file_name
    try:
        with path.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == model.sha256
    except FileNotFoundError:
        return ModelStatus(model.name, path, "missing")
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror}") from None
    return ModelStatus(model.name, path, "installed" if intact else "damaged")


def _checked_content(model: Model, folder: Path) -> bytes:
    loose = folder / model.file_name
    content = loose.read_bytes() if loose.is_file() else model.source.extract(folder, loose.name)
    if content is None:
        raise ModelError(f"{folder}: holds neither {model.file_name} nor {model.source}")
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise ModelError(f"{folder}: {model.file_name} has the wrong SHA-256")
    return content


def _store(model: Model, content: bytes) -> None:
    """Readers, and the next start after a power cut, see the whole file or none."""
    partial = cache_folder() / ".partial"
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(partial.with_name(model.file_name))
