"""The face template: an embedding as little-endian half floats, padded to one of two lengths.

It is scaled so that, with any network, one pair of strangers in 100,000 is closer than 1.
"""

import numpy as np

from edge.template import Template
from edge.vision.face_embedder import FaceEmbedder
from edge.vision.model_sources import ModelError
from edge.vision.network import Tensor

FAMILIES = {128: "face-128/1", 512: "face-512/1"}

_VALUE = np.dtype("<f2")


def face_template(embedder: FaceEmbedder, embedding: Tensor, quality: float) -> Template:
    model = embedder.model
    length = next((length for length in FAMILIES if length >= len(embedding)), None)
    if length is None:
        raise ModelError(f"{model.file_name}: gives more than {max(FAMILIES)} values for a face")
    values = np.zeros(length, _VALUE)
    values[: len(embedding)] = embedding / embedder.recipe.look_alike_distance
    extractor = f"{FAMILIES[length]}+{model.name}@{model.sha256[:8]}"
    return Template("face", extractor, quality, values.tobytes())


def unpack(data: bytes, length: int) -> Tensor:
    """Raises ValueError on malformed data."""
    values = np.frombuffer(data, _VALUE).astype(np.float32)
    if len(values) != length or not np.isfinite(values).all() or not values.any():
        raise ValueError("not a face embedding")
    return values
