"""stridegate models"""

from pathlib import Path
from typing import Annotated

import typer

from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit_table

app = typer.Typer(help="The pretrained networks.")


@app.callback(invoke_without_command=True)
def models(context: typer.Context, site: SiteOption = None, as_json: JsonOption = False) -> None:
    pass_down(context, site, as_json)
    if context.invoked_subcommand is None:
        list_models(site, as_json)


@app.command("list")
def list_models(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Show each model, and whether a checked copy is installed."""
    from edge.vision.models import MODELS, status

    records = [
        {
            "name": found.name,
            "state": found.state,
            "licence": MODELS[found.name].licence,
            "path": str(found.path),
            "sha256": MODELS[found.name].sha256,
        }
        for found in status()
    ]
    rows = ((r["name"], r["state"], r["licence"], r["path"]) for r in records)
    emit_table(as_json, records, ("Model", "State", "Licence", "File"), rows)


@app.command()
def install(
    from_dir: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Take them from this folder; download nothing."),
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install the models that are missing or damaged."""
    from edge.vision import models

    with models.progress_on_stderr() as step:
        models.install(from_dir, step, models.MODELS)
    list_models(site, as_json)
