"""What a sensor's pipeline reports about one pass of one person."""

from dataclasses import dataclass

from edge.face.liveness import Liveness
from edge.template import Template


@dataclass(frozen=True, slots=True)
class Sighting:
    track: int
    start_s: float
    end_s: float
    prominence: float  # share of the picture filled, times seconds; orders the people in a file
    templates: tuple[Template, ...]
    reason: str | None = None  # why `templates` is empty
    liveness: Liveness = Liveness.NO_DEPTH  # of the frames that gave the face's templates

    def face_liveness(self) -> Liveness | None:
        """None where no face is among the templates."""
        return self.liveness if any(t.modality == "face" for t in self.templates) else None
