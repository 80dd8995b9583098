"""Runs a pretrained network in LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from edge.vision.models import model_path

Tensor = NDArray[np.float32]

_muting = threading.Lock()  # a second thread would save the muted descriptor, and restore that


class Network:
    """One model on one thread: the unit's other cores belong to its other sensors."""

    def __init__(self, name: str) -> None:
        self._interpreter = Interpreter(str(model_path(name)), num_threads=1)
        with _muting, _standard_error_muted():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, picture: Tensor) -> list[Tensor]:
        """The outputs for one rows x columns x 3 input, without their batch axis."""
        self._interpreter.set_tensor(self._input, picture[np.newaxis])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@contextmanager
def _standard_error_muted() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and offers Python no log level."""
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)
