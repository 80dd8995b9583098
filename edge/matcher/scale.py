"""From a similarity to a log-likelihood ratio, and from a false-accept rate to a threshold."""

from statistics import NormalDist
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

_NORMAL = NormalDist()
# The tail is fitted between these quantiles of the impostors' scores: false accepts happen there,
# and the bulk has another shape.
_TAIL_QUANTILES = (0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
_NEWTON_STEPS = 30
_SLOPE_PENALTY = 1e-3  # keeps the slope finite when a small site's scores do not overlap


class ScoreScale(msgspec.Struct, frozen=True):
    """`slope` and `offset` give the ratio; the tail is a normal fitted to impostors' similarity."""

    slope: float
    offset: float
    tail_centre: float
    tail_spread: float

    def log_ratio(self, similarity: Scores) -> Scores:
        return self.slope * similarity + self.offset

    def threshold(self, false_accept_rate: float, comparisons: int) -> float:
        """The log ratio that a stranger reaches that often, given so many people to resemble."""
        deviations = -_NORMAL.inv_cdf(false_accept_rate / comparisons)
        similarity = self.tail_centre + deviations * self.tail_spread
        # Evidence that favours "somebody else" is never a match, however loose the rate.
        return max(self.slope * similarity + self.offset, 0.0)

    @classmethod
    def fit(cls, genuine: Scores, impostor: Scores, people: int) -> Self:
        slope, offset = _logistic_regression(genuine, impostor)
        deviations = [_NORMAL.inv_cdf(quantile) for quantile in _TAIL_QUANTILES]
        spread, centre = np.polyfit(deviations, np.quantile(impostor, _TAIL_QUANTILES), 1)
        # A few people seldom include a pair of look-alikes, so widen by one standard error.
        spread = max(spread, impostor.std()) * (1 + 1 / np.sqrt(2 * people))
        return cls(slope, offset, float(centre), float(spread))


def _logistic_regression(genuine: Scores, impostor: Scores) -> tuple[float, float]:
    """Both classes weigh the same, which makes the log odds a log-likelihood ratio."""
    centre, spread = impostor.mean(), max(impostor.std(), 1e-9)
    scores = (np.concatenate([genuine, impostor]) - centre) / spread
    design = np.column_stack([scores, np.ones_like(scores)])
    counts = [len(genuine), len(impostor)]
    labels = np.repeat([1.0, 0.0], counts)
    weights = np.repeat(0.5 / np.array(counts), counts)
    penalty = np.diag([_SLOPE_PENALTY, 1e-9])
    line = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        belief = 0.5 + 0.5 * np.tanh(design @ line / 2)
        gradient = design.T @ (weights * (belief - labels)) + penalty @ line
        hessian = (design.T * (weights * belief * (1 - belief))) @ design + penalty
        line -= np.linalg.solve(hessian, gradient)
    return float(line[0] / spread), float(line[1] - line[0] * centre / spread)
