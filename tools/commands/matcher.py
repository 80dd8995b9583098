"""stridegate matcher"""

from typing import Annotated

import typer

from tools.options import FalseAcceptOption, JsonOption, SiteOption, parsed
from tools.output import emit
from tools.stopping import stop_on_signals


def matcher(
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST[:PORT]",
            help="Where to listen; 0.0.0.0 serves other machines. Default: 127.0.0.1:7420.",
        ),
    ] = None,
    false_accept_rate: FalseAcceptOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the service that answers units from the site's gallery."""
    stop = stop_on_signals()

    from edge.link.sockets import Address
    from edge.site.service import MatcherService
    from edge.site.store import Site

    address = Address() if listen is None else parsed(Address.parse, listen, "--listen")
    with Site(site) as store:
        service = MatcherService(store, address, false_accept_rate)
        record = {"listening": str(service.address), "key": service.public_key}
        emit(as_json, record, f"Listening on {service.address} with the key {service.public_key}")
        service.run(stop)
