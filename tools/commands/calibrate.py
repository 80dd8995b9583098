"""stridegate calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from tools.options import JsonOption, PoseRunsOption, SiteOption
from tools.output import Failures, collecting_failures, emit


def calibrate(
    list_path: Annotated[
        Path | None,
        typer.Option("--list", metavar="CSV", help="Fit on a list's rows, without enrolling them."),
    ] = None,
    pose_runs_per_s: PoseRunsOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the metric and the score scale to this site."""
    from edge.site.store import Site

    with collecting_failures() as failures, Site(site) as store:
        if list_path:
            from tools.lists import read_list
            from tools.samples import samples_of_rows

            rows = read_list(list_path, failures.add)
            # A lost pass is named, but the fit does not need every row.
            found = samples_of_rows(rows, pose_runs_per_s, failures, no_walk=Failures())
            fits = store.gallery.calibrate_on([(row.person, t) for row, own in found for t in own])
        else:
            fits = store.gallery.calibrate_on_enrolments()
        for fit in fits:
            text = f"Calibrated {fit.extractor} on {fit.samples} samples of {fit.people} people"
            emit(as_json, fit, text)
