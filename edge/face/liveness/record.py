"""One face's recent verdicts, so that a lucky frame proves nothing."""

from collections import Counter, deque

from edge.face.liveness import Liveness

_RECENT_FRAMES = 10
_LEAST_LIVE_SHARE = 0.7
_LEAST_RUN = 3


class LivenessRecord:
    def __init__(self) -> None:
        self._recent: deque[Liveness] = deque(maxlen=_RECENT_FRAMES)

    def add(self, verdict: Liveness) -> None:
        self._recent.append(verdict)

    def latest(self) -> Liveness:
        """LIVE when the latest frames all are, and most before them. Else the commonest doubt."""
        doubts = Counter(verdict for verdict in self._recent if verdict is not Liveness.LIVE)
        run = list(self._recent)[-_LEAST_RUN:].count(Liveness.LIVE)
        live_frames = len(self._recent) - doubts.total()
        if run == _LEAST_RUN and live_frames >= _LEAST_LIVE_SHARE * len(self._recent):
            return Liveness.LIVE
        return doubts.most_common(1)[0][0] if doubts else Liveness.TOO_BRIEF
