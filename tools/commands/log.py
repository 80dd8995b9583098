"""stridegate log"""

import sys
from contextlib import nullcontext
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.commands.site import opened, printing_to
from tools.options import JsonOption, SiteOption, parsed, pass_down
from tools.output import counted, emit, emit_table

if TYPE_CHECKING:
    from edge.site.log.reading import Filter

app = typer.Typer(
    help="What happened at the doors, and what operators did.",
    callback=pass_down,
    no_args_is_help=True,
)

Person = Annotated[str | None, typer.Option("--person", metavar="PERSON")]
Card = Annotated[str | None, typer.Option("--card", metavar="CARD")]
Door = Annotated[str | None, typer.Option("--door", metavar="DOOR")]
Kind = Annotated[
    str | None, typer.Option("--kind", metavar="KIND", help="granted, refused, alarm, operator...")
]
Reason = Annotated[str | None, typer.Option(metavar="CODE", help="Such as tailgating.")]
Since = Annotated[
    str | None, typer.Option(metavar="WHEN", help="A date or 2027-03-31T08:00, in the site's zone.")
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="A date includes its whole day.")]
Text = Annotated[
    str | None, typer.Option("--text", metavar="TEXT", help="Part of a name or of any other field.")
]


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


@app.command("list")
def list_entries(
    person: Person = None,
    card: Card = None,
    door: Door = None,
    kind: Kind = None,
    reason: Reason = None,
    since: Since = None,
    until: Until = None,
    text: Text = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="How many.")] = 100,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest entries that match, oldest first."""
    from zoneinfo import ZoneInfo

    with opened(site) as store:
        zone = ZoneInfo(store.settings().time_zone)
        wanted = _filter(zone, person, card, door, kind, reason, since, until, text)
        entries = list(store.log.entries(wanted, last))
    headings = ("No.", "Time", "Door", "Kind", "Reason", "Person", "Card", "Source", "Detail")
    rows = (
        (
            e.number,
            f"{e.time.astimezone(zone):%Y-%m-%d %H:%M:%S}" if e.time else "(clock not trusted)",
            e.door or "-",
            e.kind,
            e.reason,
            "(erased)" if e.erased else e.person or "-",
            "-" if e.card is None else e.card,
            e.source,
            e.detail or "",
        )
        for e in entries
    )
    emit_table(as_json, entries, headings, rows)


@app.command()
def export(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file that only you can read.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="Default: csv, or jsonl with --json."),
    ] = None,
    person: Person = None,
    card: Card = None,
    door: Door = None,
    kind: Kind = None,
    reason: Reason = None,
    since: Since = None,
    until: Until = None,
    text: Text = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print every entry that matches, as CSV or JSON lines, with times in UTC."""
    from zoneinfo import ZoneInfo

    from tools.log_text import BYTE_ORDER_MARK, as_csv, as_json_lines

    if as_json and form is Format.CSV and output is None:
        raise typer.BadParameter("--json prints JSON; give --output for the CSV")
    named_json = output is not None and output.suffix.lower() in (".json", ".jsonl")
    as_lines = form is Format.JSONL or (form is None and (named_json if output else as_json))
    with opened(site) as store:
        zone = ZoneInfo(store.settings().time_zone)
        entries = store.log.entries(
            _filter(zone, person, card, door, kind, reason, since, until, text)
        )
        with printing_to(output) if output else nullcontext():
            sys.stdout.write(BYTE_ORDER_MARK if output and not as_lines else "")
            sys.stdout.writelines(as_json_lines(entries) if as_lines else as_csv(entries))
    if output:
        emit(as_json, {"file": str(output)}, f"Wrote {output}")


@app.command()
def verify(
    head: Annotated[
        str | None,
        typer.Option(
            "--head", metavar="HEAD", help="One printed earlier, which must still be there."
        ),
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check that no entry was changed, removed or moved."""
    with opened(site) as store:
        found = store.log.verify(head)
    entries = counted(found.entries, "entry", "entries")
    emit(as_json, found, f"The log is intact: {entries}, head {found.head}")


def _filter(
    zone: tzinfo,
    person: str | None,
    card: str | None,
    door: str | None,
    kind: str | None,
    reason: str | None,
    since: str | None,
    until: str | None,
    words: str | None,
) -> "Filter":
    from edge.site.log.reading import Filter
    from edge.site.spelling import parse_card
    from tools.log_text import parse_span

    return Filter(
        person,
        None if card is None else parsed(parse_card, card, "--card"),
        door,
        kind,
        reason,
        None if since is None else parsed(lambda text: parse_span(text, zone)[0], since, "--since"),
        None if until is None else parsed(lambda text: parse_span(text, zone)[1], until, "--until"),
        words,
    )
