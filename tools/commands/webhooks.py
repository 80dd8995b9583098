"""stridegate webhooks"""

from typing import Annotated

import typer

from tools.commands.operators import NameArgument
from tools.commands.site import opened
from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit, emit_table

app = typer.Typer(help="Where the matcher posts alarms.", callback=pass_down, no_args_is_help=True)


@app.command("list")
def list_webhooks(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the webhooks, and why the latest attempt failed if it did."""
    with opened(site) as store:
        hooks = store.webhooks.records()
    rows = ((hook.name, hook.host, hook.failure or "-") for hook in hooks)
    emit_table(as_json, hooks, ("Name", "Host", "Failure"), rows)


@app.command()
def add(
    name: NameArgument,
    url: Annotated[str, typer.Argument(metavar="URL")],
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Post alarms to a URL from now on. Prints the signing secret, which cannot be shown again."""
    with opened(site) as store:
        secret = store.webhooks.add(name, url)
    emit(as_json, {"name": name, "secret": secret}, secret)


@app.command()
def remove(name: NameArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Stop posting to a webhook."""
    with opened(site) as store:
        store.webhooks.remove(name)
    emit(as_json, {"name": name, "removed": True}, f"Removed {name}")
