"""stridegate matcher"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.options import FalseAcceptOption, JsonOption, SiteOption, parsed
from tools.output import emit, warn
from tools.stopping import stop_on_signals

if TYPE_CHECKING:
    from edge.link.sockets import Address
    from tools.console.launch import Listener


def matcher(
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST[:PORT]",
            help="Where to listen; 0.0.0.0 serves other machines. Default: 127.0.0.1:7420.",
        ),
    ] = None,
    console: Annotated[
        str | None,
        typer.Option(
            metavar="HOST[:PORT]",
            help='Where to serve the console and the API, or "off". Default: 127.0.0.1:7480.',
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A PEM certificate chain; needed beyond loopback."),
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its key, unless it is in that file.")
    ] = None,
    false_accept_rate: FalseAcceptOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the service that answers units from the site's gallery, and its web console."""
    if tls_key and not tls_cert:
        raise typer.BadParameter("--tls-key needs --tls-cert")
    stop = stop_on_signals()

    from edge.link.sockets import Address
    from edge.site.service import MatcherService
    from edge.site.store import Site
    from edge.site.webhooks_courier import delivering
    from tools.console.launch import serving
    from tools.console.reading import Reading

    address = Address() if listen is None else parsed(Address.parse, listen, "--listen")
    with ExitStack() as running:
        if listener := _console_listener(console, address, tls_cert, tls_key):
            running.enter_context(listener.socket)
        store = running.enter_context(Site(site))
        service = MatcherService(store, address, false_accept_rate)
        running.enter_context(delivering(store.webhooks))
        text = f"Listening on {service.address} with the key {service.public_key}"
        if listener:

            def reading() -> Reading:
                return Reading.of(service.traffic, service.site_age_s)

            running.enter_context(serving(listener, store.folder.path, reading, false_accept_rate))
            text += f"; the console is at {listener.url}"
        record = {"listening": str(service.address), "key": service.public_key}
        emit(as_json, {**record, "console": listener and listener.url}, text)
        service.run(stop)


def _console_listener(
    wanted: str | None, link: "Address", certificate: Path | None, key: Path | None
) -> "Listener | None":
    """A console that nobody asked for never keeps the matcher from starting."""
    from edge.link.sockets import Address
    from tools.console.launch import DEFAULT_PORT, ConsoleError, Tls, listen

    if wanted is None:
        address = Address(port=link.port and DEFAULT_PORT)  # any free port, if the link takes any
    elif (wanted := wanted.strip().lower()) == "off":
        return None
    else:
        has_port = ":" in wanted.rpartition("]")[2]
        address = parsed(Address.parse, wanted, "--console")
        address = address if has_port else Address(address.host, DEFAULT_PORT)
    try:
        return listen(address, Tls(certificate, key) if certificate else None)
    except ConsoleError as error:
        if wanted or certificate:
            raise
        warn(f"Running without a console: {error}")
        return None
