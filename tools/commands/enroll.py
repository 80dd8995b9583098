"""stridegate enroll"""

from pathlib import Path
from typing import Annotated

import typer

from tools.options import JsonOption, PoseRunsOption, SiteOption, parsed
from tools.output import collecting_failures, counted, emit, warn


def enroll(
    consent: Annotated[
        str, typer.Option(metavar="TEXT", help="How and when the person agreed. Kept on record.")
    ],
    person: Annotated[str | None, typer.Argument(metavar="PERSON", help="Their name.")] = None,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Walks of that person alone.")
    ] = None,
    list_path: Annotated[
        Path | None, typer.Option("--list", metavar="CSV", help="Enrol the rows of a list instead.")
    ] = None,
    pose_runs_per_s: PoseRunsOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add samples of a person who has consented."""
    if (person is not None) if list_path else not files:
        raise typer.BadParameter("give either PERSON FILE... or --list CSV")

    import msgspec

    from edge.site.names import tidy_name
    from edge.site.people import tidy_consent
    from edge.site.store import Site
    from hal.errors import InputError
    from tools.lists import Clip, Row, read_list
    from tools.samples import samples_of_rows

    consent = parsed(tidy_consent, consent, "--consent")
    with collecting_failures() as failures:
        if list_path:
            listed = read_list(list_path, failures.add)
            rows = [row for row in listed if row.role != "probe"]
            if listed and not rows:
                raise InputError(list_path, "every row has the role probe")
            if probes := len(listed) - len(rows):
                warn(f"{list_path}: leaving out {counted(probes, 'row')} with the role probe")
        else:
            name = parsed(tidy_name, person or "", "PERSON")
            rows = [Row(name, Clip(file)) for file in files or ()]
        with Site(site) as store:
            for row, samples in samples_of_rows(rows, pose_runs_per_s, failures, failures):
                done = store.people.enroll(row.person, samples, consent)
                text = f"{row.clip.path}: {counted(done.added, 'sample')} added for {done.person}"
                if done.already_held:
                    text += f", {done.already_held} already held"
                emit(as_json, {"file": row.clip.path, **msgspec.structs.asdict(done)}, text)
                if done.also_enrolled_as:
                    others = ", ".join(done.also_enrolled_as)
                    warn(f"{row.clip.path}: the same walk is also enrolled as {others}")
