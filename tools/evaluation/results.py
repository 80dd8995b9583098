"""The outcome of an evaluation, as a record for scripts and as tables for people."""

from dataclasses import dataclass

import msgspec
import numpy as np

from tools.evaluation.metrics import CONFIDENCE, Estimate, Metrics, measure
from tools.evaluation.trials import Experiment, Run
from tools.output import counted
from tools.progress import progress

_FIGURE_NAMES = {
    "rank1": "Rank-1",
    "eer": "Equal error rate",
    "fnir_at_fpir_1pct": "Missed where 1% of strangers pass",
}


@dataclass(frozen=True)
class Arm:
    """One pass over the probes: calibrated, or not."""

    name: str
    run: Run
    metrics: Metrics


class Results:
    """`arms` starts with the one asked for; with folds, the uncalibrated one follows."""

    def __init__(self, experiment: Experiment, folds: int | None) -> None:
        self._experiment = experiment
        self._folds = folds
        plan = {"Calibrated": folds, "Uncalibrated": None} if folds else {"Uncalibrated": None}
        with progress("Matching", len(plan) * len(experiment.probes)) as advance:
            runs = {name: experiment.run(its_folds, advance) for name, its_folds in plan.items()}
        self.arms = [Arm(name, run, measure(run.trials)) for name, run in runs.items()]
        self._main = self.arms[0].run
        self._mated_probes = int(self._main.trials.mated.sum())
        self._failed_to_enroll = sum(not row.own for row in experiment.enrolments)

    def record(self) -> dict[str, object]:
        record = {
            **self._arm_record(self.arms[0]),
            "probes": len(self._experiment.probes),
            "no_sample": self._main.no_sample,
            "mated_probes": self._mated_probes,
            "people": len(self._experiment.enrolled),
            "strangers": len(self._experiment.strangers),
            "failed_to_enroll": self._failed_to_enroll,
            "folds": self._folds,
        }
        if self._folds:
            record["uncalibrated_folds"] = len(self._main.uncalibrated_folds)
            record["uncalibrated"] = self._arm_record(self.arms[1])
        return record

    def facts(self) -> list[str]:
        """What was measured, in sentences."""
        experiment = self._experiment
        facts = [
            f"{counted(len(experiment.enrolled), 'person', 'people')} enrolled from "
            f"{counted(len(experiment.enrolments), 'row')} ({self._failed_to_enroll} gave no "
            f"sample); {counted(len(experiment.probes), 'probe')} ({self._main.no_sample} gave no "
            "sample).",
            f"{counted(len(experiment.strangers), 'stranger')} among the probes."
            if experiment.strangers
            else "No strangers, so each probe was also tried with its own person left out.",
        ]
        if self._folds:
            facts.append(f"{self._folds} folds, each calibrated on the other folds' people.")
        if causes := self._main.uncalibrated_folds:
            facts.append(f"{counted(len(causes), 'fold')} ran uncalibrated: {causes[0]}.")
        facts.append(f"Ranges are {CONFIDENCE:.0%} confidence intervals, from resampling people.")
        return facts

    def table(self) -> list[list[str]]:
        """The headings, then a row for each figure."""
        columns = [self._column(arm) for arm in self.arms]
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        return [["", *(arm.name for arm in self.arms)], *rows]

    def _column(self, arm: Arm) -> dict[str, str]:
        column = {_FIGURE_NAMES[k]: _in_words(v) for k, v in arm.metrics.figures().items()}
        for condition, rank1 in self._rank1_by_condition(arm.run).items():
            column[f"Rank-1 in {condition}"] = f"{rank1:.1%}"
        made = arm.run.decisions
        return column | {
            "Default threshold: named rightly": f"{made.true_accepts} of {self._mated_probes}",
            "Default threshold: named wrongly": f"{made.wrong_names} of {self._mated_probes}",
            "Default threshold: strangers named": (
                f"{made.false_accepts} of {made.non_mated_searches}"
            ),
        }

    def _arm_record(self, arm: Arm) -> dict[str, object]:
        figures = arm.metrics.figures()
        return {
            **{key: found and found.value for key, found in figures.items()},
            "intervals": {key: found and (found.low, found.high) for key, found in figures.items()},
            **msgspec.structs.asdict(arm.run.decisions),
            "rank1_by_condition": self._rank1_by_condition(arm.run),
        }

    def _rank1_by_condition(self, run: Run) -> dict[str, float]:
        mated = run.trials.mated
        conditions = np.array([probe.row.condition for probe in self._experiment.probes], object)
        conditions, first = conditions[mated], run.trials.ranks()[mated] == 1
        return {c: float(first[conditions == c].mean()) for c in sorted(set(conditions) - {""})}


def _in_words(estimate: Estimate | None) -> str:
    if estimate is None:
        return "not measurable"
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"
