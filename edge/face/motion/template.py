"""From a face's mouth, frame by frame, to the template of the word that it said."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from edge.face.motion.encoding import FAMILY, STEPS, encode
from edge.face.motion.mouth import Mouth
from edge.face.motion.utterance import PAUSE_S, find_utterance
from edge.template import Template
from edge.vision.face_mesh import MODEL
from edge.vision.models import MODELS

_CLEAR_RANGE_M = 0.015  # lips that move this far give a template of full quality
_MEMORY_S = 5.0
_LEAST_QUALITY_SHARE = 0.7  # a second try replaces the first, but a twitch does not


class WordListener:
    """Follows one face. `template` is that of the latest word that it finished."""

    def __init__(self) -> None:
        self.template: Template | None = None
        self._mouths: deque[Mouth] = deque()

    def add(self, mouth: Mouth) -> None:
        self._mouths.append(mouth)
        while mouth.time_s - self._mouths[0].time_s > _MEMORY_S:
            self._mouths.popleft()
        word = find_utterance(list(self._mouths))
        if word and mouth.time_s - word[-1].time_s > PAUSE_S:
            self._keep(word)

    def finish(self) -> None:
        """The face has gone, so a word under way is over."""
        if word := find_utterance(list(self._mouths)):
            self._keep(word)

    def _keep(self, word: Sequence[Mouth]) -> None:
        self._mouths = deque(mouth for mouth in self._mouths if mouth.time_s > word[-1].time_s)
        template = motion_template(word)
        if not self.template or template.quality > _LEAST_QUALITY_SHARE * self.template.quality:
            self.template = template


def motion_template(word: Sequence[Mouth]) -> Template:
    times_s = [mouth.time_s for mouth in word]
    data = encode(times_s, [mouth.shape for mouth in word], [mouth.texture for mouth in word])
    range_m = float(np.ptp([mouth.gape_m for mouth in word], axis=0).max())
    quality = min(1.0, range_m / _CLEAR_RANGE_M) * min(1.0, len(word) / (STEPS / 2))
    return Template("face_motion", f"{FAMILY}+{MODELS[MODEL].sha256[:8]}", quality, data)
