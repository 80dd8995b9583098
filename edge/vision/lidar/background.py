"""What one lidar knows of its empty scene: the range of each pixel, and the floor."""

from collections.abc import Iterable

from edge.native.range_background import RangeBackgroundModel
from edge.vision.figure import Figure
from edge.vision.foreground import Mask
from edge.vision.lidar.mounting import Mounting, find_mounting
from hal.lidar import RangeFrame

_FIRST_SURVEY_S = 0.4  # by then the model has averaged out most of one frame's noise
_SURVEY_INTERVAL_S = 5.0  # follows a bracket that is knocked, and a floor that was hidden


class LidarBackground:
    """Keeps the model from the first frame on. `mounting` is None until a floor shows."""

    def __init__(self, first: RangeFrame) -> None:
        self.mounting: Mounting | None = find_mounting(first.points_m())
        self._model = RangeBackgroundModel(first.range_m, first.valid)
        self._frame = first
        self._survey_s = first.time_s + _FIRST_SURVEY_S

    def subtract(self, frame: RangeFrame, people: Iterable[Figure]) -> Mask:
        """NEARER, NO_RETURN or 0. `people` stay out of the background, however long they stand."""
        hold = [figure.box() for figure in people]
        mask = self._model.apply(
            frame.range_m, frame.valid, frame.time_s - self._frame.time_s, hold
        )
        self._frame = frame
        # Axes that moved during a pass would bend it, so the floor is left alone until it is over.
        if frame.time_s >= self._survey_s and not hold:
            self._survey_s = frame.time_s + _SURVEY_INTERVAL_S
            points_m = frame.lens.rays() * self._model.range_m()[..., None]
            self.mounting = find_mounting(points_m) or self.mounting
        return mask

    def absorb(self, figure: Figure) -> None:
        """Takes in something that has come to rest and is nobody."""
        self._model.absorb(self._frame.range_m, self._frame.valid, figure.box())
