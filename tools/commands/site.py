"""stridegate site, and what the commands on a site share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hal.errors import InputError
from tools.options import JsonOption, SiteOption, parsed, pass_down
from tools.output import counted, emit, emit_table

if TYPE_CHECKING:
    from edge.site.store import Site

app = typer.Typer(
    help="The site's settings, database, backups and keys.",
    callback=pass_down,
    no_args_is_help=True,
)


def opened(site: Path | None) -> "Site":
    from edge.site.store import Site

    return Site(site)


@contextmanager
def printing_to(path: Path) -> Iterator[None]:
    """Sends standard output to a new file that only its owner can read."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file, redirect_stdout(file):
            yield
    except OSError as error:
        raise InputError(path, f"cannot write: {error.strerror}") from error


@app.command()
def show(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Show the settings, where the database and the data key are, and any alarm about space."""
    import msgspec

    with opened(site) as store:
        shown = msgspec.structs.asdict(store.settings())
        shown["database"] = store.database.name
        shown |= {"data_key": str(store.folder.data_key), "alarms": store.upkeep.standing_alarms()}
    rows = (shown | {"alarms": ", ".join(shown["alarms"]) or "none"}).items()
    emit_table(as_json, [shown], ("Setting", "Value"), rows)


@app.command("set")
def set_settings(
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of schedules and dates: Europe/Paris.")
    ] = None,
    log_days: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How long log entries are kept.")
    ] = None,
    log_entries: Annotated[
        int | None, typer.Option(metavar="N", min=1000, help="The most that the log holds.")
    ] = None,
    template_days: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="How long templates outlast a person's validity."),
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change settings."""
    from edge.site.state import parse_time_zone

    given = {
        "time_zone": time_zone and parsed(parse_time_zone, time_zone, "--time-zone"),
        "log_days": log_days,
        "log_entries": log_entries,
        "template_days": template_days,
    }
    if not (changes := {name: value for name, value in given.items() if value is not None}):
        raise typer.BadParameter("give a setting to change")
    with opened(site) as store:
        store.configure(**changes)
    show(site, as_json)


@app.command()
def tidy(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Take this machine's clock as right, and apply the retention limits now."""
    with opened(site) as store:
        done = store.upkeep.tidy()
    entries, people = (
        counted(done.log_entries, "log entry", "log entries"),
        counted(done.people, "person", "people"),
    )
    emit(as_json, done, f"Removed {entries} and the templates of {people}")
