"""stridegate people"""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from hal.errors import InputError
from tools.options import JsonOption, PersonArgument, SiteOption, pass_down
from tools.output import counted, emit, emit_table, print_json, printable, warn

app = typer.Typer(
    help="The people, and what is held on them.", callback=pass_down, no_args_is_help=True
)


@app.command("list")
def list_people(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List everyone who is enrolled."""
    from edge.site.store import Site

    with Site(site) as store:
        people = store.people.summaries()
    rows = ((p.person, p.samples, p.enrolled_at.astimezone().date()) for p in people)
    emit_table(as_json, people, ("Person", "Samples", "Enrolled"), rows)


@app.command()
def show(person: PersonArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Show a person's consent records and samples."""
    import msgspec

    from edge.site.store import Site

    with Site(site) as store:
        record = store.people.record(person)
    if as_json:
        shown = msgspec.to_builtins(record)
        for template in shown["templates"]:
            del template["data"]
        print_json(shown)
        return
    lines = [record.person if record.enrolled_at else f"{record.person} (not enrolled)"]
    lines += [f"  consent, {c.recorded_at.astimezone()}: {c.text}" for c in record.consents]
    lines += [
        f"  sample, {t.enrolled_at.astimezone()}: {t.extractor}, quality {t.quality:.2f}"
        for t in record.templates
    ]
    lines += [f"  used to calibrate {extractor}" for extractor in record.calibrations]
    print(*map(printable, lines), sep="\n")


@app.command()
def export(
    person: Annotated[
        str | None, typer.Argument(metavar="PERSON", help="Default: everyone enrolled.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file that only you can read.")
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print everything held on a person, templates included, as JSON."""
    from edge.site.store import Site

    with Site(site) as store:
        names = [p.person for p in store.people.summaries()] if person is None else [person]
        records = [store.people.record(name) for name in names]
    if output is None:
        print_json(*records)
        return
    try:
        descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w") as file, redirect_stdout(file):
            print_json(*records)
    except OSError as error:
        raise InputError(output, f"cannot write: {error.strerror}") from error
    text = f"Wrote {counted(len(records), 'person', 'people')} to {output}"
    emit(as_json, {"file": str(output), "people": len(records)}, text)


@app.command()
def forget(
    person: PersonArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a person for good."""
    from edge.site.store import Site

    with Site(site) as store:
        record = store.people.record(person)
        samples = counted(len(record.templates), "sample")
        if not yes:
            with redirect_stdout(sys.stderr):  # the prompt is no part of the result
                typer.confirm(f"Erase {record.person} and {samples} for good?", abort=True)
        erased = store.people.forget(person)
    emit(as_json, erased, f"Erased {erased.person} and {counted(erased.samples, 'sample')}")
    for extractor in erased.calibrations_refitted:
        warn(f"The calibration of {extractor} has been fitted again without them.")
    for extractor in erased.calibrations_removed:
        warn(
            f"The calibration of {extractor} was fitted on them and is erased too. "
            "Built-in defaults apply until `stridegate calibrate` is run again."
        )
