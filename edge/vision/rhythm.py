"""Follows the beat of one walker's steps on every frame, with the per-pixel loops."""

import math
from collections import deque

from edge.native.pll import PhaseLockedLoops
from edge.vision.figure import Figure
from edge.vision.foreground import Foreground

USUAL_CADENCE_HZ = 1.8  # steps a second; the loops reach a quarter either side of it
_PATCH_SHAPE = (32, 24)
_REMEMBERED_RUNS = 8


class Rhythm:
    def __init__(self) -> None:
        self.loops = PhaseLockedLoops(_PATCH_SHAPE, USUAL_CADENCE_HZ)
        self._sampled_rad: deque[float] = deque(maxlen=_REMEMBERED_RUNS)

    def step(self, foreground: Foreground, figure: Figure, dt_s: float) -> None:
        self.loops.step(foreground.patch(figure, _PATCH_SHAPE), dt_s)

    def note_sample(self) -> None:
        self._sampled_rad.append(self.loops.phase())

    def is_fresh_phase(self) -> bool:
        """Whether the network has lately seen little of this part of the step."""
        phase = self.loops.phase()
        gaps = (abs(math.remainder(phase - seen, math.tau)) for seen in self._sampled_rad)
        return min(gaps, default=math.pi) > math.pi / _REMEMBERED_RUNS
