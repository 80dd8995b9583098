"""The matcher service: the site's desk behind the link."""

import threading
from contextlib import closing, suppress

from edge.link.server import LinkServer
from edge.link.sockets import Address
from edge.site.desk import Desk
from edge.site.store import Site
from hal.errors import StridegateError

POLL_S = 0.2


class MatcherService:
    """Listens from construction on."""

    def __init__(
        self, site: Site, address: Address, false_accept_rate: float | None = None
    ) -> None:
        self._site = site
        self._desk = Desk(site, false_accept_rate)
        site.units.admit_local(site.folder.unit_keys().public)
        keys = site.folder.matcher_keys()
        self._server = LinkServer(address, keys, site.units.name_of, self._desk.answer)
        self.public_key = keys.public
        self.address = self._server.address  # with the port that was chosen, if 0 was asked for
        self.traffic = self._server.traffic

    @property
    def site_age_s(self) -> float:
        """Since the database was last read."""
        return 0.0

    def run(self, stop: threading.Event) -> None:
        """Serves until `stop` is set, then closes the link."""
        with closing(self._server), self._site.upkeep.running():
            while not stop.is_set():
                self._server.poll(POLL_S)
                with suppress(
                    StridegateError
                ):  # a database fault is named when it refuses a request
                    self._desk.drop_outdated()
