"""Places an error curve on a drawing: thresholds across, rates up a logarithmic axis."""

from math import ceil, floor, log10
from typing import NamedTuple

from edge.site.curves import ErrorCurve

LEFT, RIGHT, TOP, BOTTOM = 64, 744, 44, 284  # in the drawing's own units


class Chart(NamedTuple):
    false_accepts: str  # the points of an SVG polyline
    misses: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    verification_x: float
    search_x: float
    box: tuple[int, int, int, int] = LEFT, RIGHT, TOP, BOTTOM


def chart(curve: ErrorCurve) -> Chart:
    """A rate of zero lies on the bottom edge, a decade below the least that could be measured."""
    low, high = curve.points[0].threshold, curve.points[-1].threshold
    decades = ceil(log10(max(curve.impostors, curve.genuine))) + 1

    def x(threshold: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (threshold - low) / (high - low), 1)

    def y(rate: float) -> float:
        return round(TOP - (BOTTOM - TOP) * log10(rate) / decades, 1) if rate else BOTTOM

    power = 10 ** floor(log10((high - low) / 8))
    step = next(power * k for k in (1, 2, 5, 10) if (high - low) / (power * k) <= 10)
    ticks = (step * n for n in range(ceil(low / step), floor(high / step) + 1))
    return Chart(
        " ".join(f"{x(p.threshold)},{y(p.false_accepts)}" for p in curve.points),
        " ".join(f"{x(p.threshold)},{y(p.misses)}" for p in curve.points),
        [(x(tick), f"{tick:g}") for tick in ticks],
        [*((y(0.1**n), f"{100 * 0.1**n:g}%") for n in range(decades)), (BOTTOM, "none")],
        x(curve.verification.threshold),
        x(curve.search.threshold),
    )
