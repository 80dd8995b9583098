"""stridegate pair"""

from typing import Annotated

import typer

from tools.options import JsonOption, SiteOption, parsed, pass_down
from tools.output import emit, printable

app = typer.Typer(
    help="Pair a unit with a site's matchers, by a single-use code.",
    callback=pass_down,
    no_args_is_help=True,
)


@app.command()
def invite(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name for the unit.")],
    door: Annotated[
        str | None,
        typer.Option("--door", metavar="DOOR", help="Its door, added if new. Default: NAME."),
    ] = None,
    matchers: Annotated[
        list[str] | None,
        typer.Option(
            "--matcher",
            metavar="HOST[:PORT]",
            help="Where the unit finds a matcher; once for each. Default: this machine's name.",
        ),
    ] = None,
    minutes: Annotated[
        int, typer.Option(min=1, max=7 * 24 * 60, help="How long the code lasts.")
    ] = 15,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """On a matcher: print the command that pairs a unit."""
    import shlex
    import socket

    from edge.link.sockets import Address
    from edge.site.names import tidy_name
    from edge.site.records import moment
    from edge.site.store import Site

    name = parsed(tidy_name, name, "NAME")
    hosts = matchers or [socket.gethostname()]
    addresses = [str(parsed(Address.parse, host, "--matcher")) for host in hosts]
    with Site(site) as store:
        invitation = store.invitations.invite(name, door, 60 * minutes)
    command = shlex.join(["stridegate", "pair", "join", invitation.code, *addresses])
    record = invitation._asdict() | {
        "expires_at": moment(invitation.expires_at),
        "command": command,
    }
    emit(as_json, record, f"Within {minutes} min, run this on {invitation.unit}:")
    if not as_json:
        print(printable(command))


@app.command()
def join(
    code: Annotated[str, typer.Argument(metavar="CODE", help="From `pair invite`.")],
    matchers: Annotated[
        list[str], typer.Argument(metavar="HOST[:PORT]...", help="Every matcher of the site.")
    ],
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """On a unit: redeem a code, and remember the matchers."""
    from edge.link.pairing_code import PairingCode
    from edge.link.sockets import Address
    from edge.site.folder import SiteFolder
    from edge.unit.authority.pairing import pair

    addresses = [parsed(Address.parse, host, "HOST") for host in matchers]
    paired = pair(SiteFolder(site), parsed(PairingCode.parse, code, "CODE"), addresses)
    emit(
        as_json,
        {"unit": paired.unit, "door": paired.door},
        f"Paired as {paired.unit} at {paired.door}",
    )
