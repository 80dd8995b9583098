"""stridegate tokens"""

import typer

from tools.commands.operators import NameArgument, RoleOption, emit_accounts
from tools.commands.site import opened
from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit

app = typer.Typer(help="Tokens for the API and metrics.", callback=pass_down, no_args_is_help=True)


@app.command("list")
def list_tokens(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the tokens' names and roles."""
    with opened(site) as store:
        emit_accounts(as_json, store.tokens.records())


@app.command()
def add(
    name: NameArgument, role: RoleOption, site: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Make a token and print it. It cannot be shown again."""
    with opened(site) as store:
        token = store.tokens.add(name, role.value)
    emit(as_json, {"name": name, "role": role.value, "token": token}, token)


@app.command()
def revoke(name: NameArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Refuse a token from its next request on."""
    with opened(site) as store:
        store.tokens.remove(name)
    emit(as_json, {"name": name, "revoked": True}, f"Revoked {name}")
