"""The phase-locked loops beside the same arithmetic in NumPy."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from edge.native.pll import PhaseLockedLoops
from tools.bench.footage import clips
from tools.bench.pll_numpy import NumpyLoops
from tools.bench.result import Inputs, Result
from tools.bench.timing import cpu_ms_each

_STEP_HZ = 1.9


def speed(inputs: Inputs) -> Iterator[Result]:
    """CPU time to step one loop for each pixel of a 640x480 frame."""
    clip = clips(inputs)[-1]
    steps = (
        (np.divide(image, 255, dtype=np.float32), dt_s) for image, dt_s in clip.frames(grey=True)
    )
    first = next(steps)
    ours, peer = PhaseLockedLoops(first[0].shape, _STEP_HZ), NumpyLoops(first[0], _STEP_HZ)
    ours_ms, peer_ms = cpu_ms_each(
        [lambda step: ours.step(*step), lambda step: peer.step(*step)], chain([first], steps)
    )
    yield Result.of_cost("pll", ours_ms, peer_ms, "ms/frame", clip.data)
