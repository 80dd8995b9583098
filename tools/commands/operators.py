"""stridegate operators"""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from tools.commands.site import opened
from tools.options import JsonOption, SiteOption, pass_down
from tools.output import emit, emit_table

if TYPE_CHECKING:
    from edge.site.operators import Account

app = typer.Typer(help="Who may log in to the console.", callback=pass_down, no_args_is_help=True)


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    VIEWER = "viewer"


NameArgument = Annotated[str, typer.Argument(metavar="NAME")]
RoleOption = Annotated[Role, typer.Option(case_sensitive=False, help="A viewer changes nothing.")]


def emit_accounts(as_json: bool, accounts: list["Account"]) -> None:
    rows = ((a.name, a.role, a.added_at.astimezone().date()) for a in accounts)
    emit_table(as_json, accounts, ("Name", "Role", "Added"), rows)


@app.command("list")
def list_operators(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the operators."""
    with opened(site) as store:
        emit_accounts(as_json, store.operators.records())


@app.command()
def add(
    name: NameArgument, role: RoleOption, site: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Add an operator. Asks for the password, or reads it from standard input."""
    with opened(site) as store:
        store.operators.add(name, role.value, _new_password())
    emit(as_json, {"operator": name, "role": role.value}, f"Added the {role} {name}")


@app.command()
def password(name: NameArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Set an operator's password, and end their sessions."""
    with opened(site) as store:
        store.operators.set_password(name, _new_password())
    emit(as_json, {"operator": name}, f"Changed the password of {name}")


@app.command()
def remove(name: NameArgument, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Remove an operator, and end their sessions."""
    with opened(site) as store:
        store.operators.remove(name)
    emit(as_json, {"operator": name, "removed": True}, f"Removed {name}")


def _new_password() -> str:
    """Never an argument, which other accounts and the shell's history would see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    with redirect_stdout(sys.stderr):  # the prompt is no part of the result
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
