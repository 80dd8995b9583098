"""Limits how often a network runs."""

_SAVED_RUNS = 2.0  # lets a run wait a frame for a better moment, or a newcomer be seen at once


class RunBudget:
    """A token bucket on the frames' own clock, so that a replay makes the same choices."""

    def __init__(self, runs_per_s: float) -> None:
        self.runs_per_s = runs_per_s
        self._runs = _SAVED_RUNS

    def advance(self, dt_s: float) -> None:
        self._runs = min(self._runs + self.runs_per_s * dt_s, _SAVED_RUNS)

    def would_overflow(self, dt_s: float) -> bool:
        """Whether waiting that long would waste part of the budget."""
        return self._runs + self.runs_per_s * dt_s > _SAVED_RUNS

    def has_run(self) -> bool:
        return self._runs >= 1

    def spend(self) -> None:
        self._runs = max(self._runs - 1, 0.0)
