"""stridegate evaluate"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hal.errors import InputError, StridegateError
from tools.options import JsonOption, PoseRunsOption, SiteOption
from tools.output import collecting_failures, emit_table, printable


def evaluate(
    list_path: Annotated[Path, typer.Argument(metavar="CSV", help="A list of samples.")],
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="K", min=2, help="Calibrate too, each time without 1/K of the people."
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a page with the error curves.")
    ] = None,
    pose_runs_per_s: PoseRunsOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure error rates on a list. The site is not touched."""
    if report:
        _check_before_the_long_work(report, list_path)

    from tools.evaluation.loading import load_experiment
    from tools.evaluation.results import Results

    with collecting_failures() as failures:
        results = Results(load_experiment(list_path, folds, pose_runs_per_s, failures), folds)
        if not as_json:
            print(*map(printable, results.facts()), "", sep="\n")
        headings, *rows = results.table()
        emit_table(as_json, [results.record()], headings, rows)
        if report:
            from tools.evaluation.report import render

            try:
                report.write_text(render(list_path.name, results), encoding="utf-8")
            except OSError as error:
                raise InputError(report, f"cannot write: {error.strerror}") from error


def _check_before_the_long_work(report: Path, list_path: Path) -> None:
    if find_spec("matplotlib") is None:
        raise StridegateError("--report needs matplotlib: install stridegate with the plots extra")
    if report.is_dir() or not report.parent.is_dir():
        raise InputError(report, "cannot write: not a file in a folder that exists")
    if report.resolve() == list_path.resolve():
        raise InputError(report, "the report would overwrite the list")
