"""Moving shapes that the pose network has not yet confirmed as people."""

from dataclasses import dataclass

from edge.vision.figure import Figure

_MOST_JUMP = 0.5  # body heights from one frame to the next
_PATIENCE_S = 0.3  # a shape may vanish this long and still be the same one
_FIRST_RETRY_S = 0.1
_LONGEST_RETRY_S = 1.0
_STILL = 0.06  # body heights
_STILL_AFTER_S = 0.4


@dataclass(eq=False)
class Candidate:
    figure: Figure
    first: Figure
    first_s: float
    seen_s: float
    resting: Figure  # where it has been since `resting_s`
    resting_s: float
    next_try_s: float
    travel: float = 0.0  # the furthest that it has been from `first`, in body heights
    refusals: int = 0  # times that the network saw nobody here
    beside_person: bool = False  # then it is likely a shadow or a reflection

    def move_to(self, figure: Figure, time_s: float) -> None:
        self.figure, self.seen_s = figure, time_s
        self.travel = max(self.travel, figure.distance(self.first))
        growth = abs(figure.height_px / self.resting.height_px - 1)
        if figure.distance(self.resting) > _STILL or growth > 2 * _STILL:
            self.resting, self.resting_s = figure, time_s

    def refuse(self, time_s: float) -> None:
        """Trees and traffic are asked about less and less, leaving the budget to people."""
        self.next_try_s = time_s + min(_FIRST_RETRY_S * 1.3**self.refusals, _LONGEST_RETRY_S)
        self.refusals = min(self.refusals + 1, 100)

    def is_still(self) -> bool:
        return self.seen_s - self.resting_s > _STILL_AFTER_S

    def is_promising(self) -> bool:
        """One look is likely to settle it: a newcomer on the move, or a ghost."""
        return self.is_still() or (self.travel > 2 * _STILL and self.refusals < 2)

    def speed_px_s(self) -> float:
        return (self.figure.x_px - self.first.x_px) / (self.seen_s - self.first_s + 0.05)


def follow(
    candidates: list[Candidate], blobs: list[Figure], time_s: float
) -> tuple[list[Candidate], list[Candidate]]:
    """Pairs blobs with candidates, nearest first. Gives those still present, and those gone."""
    pairs = sorted(
        (candidate.figure.distance(blob), c, b)
        for c, candidate in enumerate(candidates)
        for b, blob in enumerate(blobs)
    )
    unmoved, unclaimed = dict(enumerate(candidates)), dict(enumerate(blobs))
    for distance, c, b in pairs:
        if distance < _MOST_JUMP and c in unmoved and b in unclaimed:
            unmoved.pop(c).move_to(unclaimed.pop(b), time_s)
    gone = [candidate for candidate in unmoved.values() if time_s - candidate.seen_s > _PATIENCE_S]
    new = [Candidate(b, b, time_s, time_s, b, time_s, time_s) for b in unclaimed.values()]
    return [candidate for candidate in candidates if candidate not in gone] + new, gone
