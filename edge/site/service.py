"""The matcher service: answers units from the site's gallery as it is at that moment."""

import threading
from contextlib import closing, suppress

from edge.link.messages import Identify, Outcome, Verify
from edge.link.server import LinkServer
from edge.link.sockets import Address
from edge.matcher.search import Matcher
from edge.site.errors import NotFoundError
from edge.site.store import Site
from hal.errors import StridegateError

POLL_S = 0.2


class MatcherService:
    """Listens from construction on. A probe lives only until it is answered, and is not stored."""

    def __init__(
        self, site: Site, address: Address, false_accept_rate: float | None = None
    ) -> None:
        self._site = site
        self._false_accept_rate = false_accept_rate
        self._loaded: tuple[int, Matcher] | None = None
        self._matcher()
        site.units.admit_local(site.folder.unit_keys().public)
        keys = site.folder.matcher_keys()
        self._server = LinkServer(address, keys, site.units.name_of, self._answer)
        self.public_key = keys.public
        self.address = self._server.address  # with the port that was chosen, if 0 was asked for

    def run(self, stop: threading.Event) -> None:
        """Serves until `stop` is set, then closes the link."""
        with closing(self._server):
            while not stop.is_set():
                self._server.poll(POLL_S)
                # An erased person leaves memory even if nobody asks. A database fault is named
                # when it refuses a request.
                with suppress(StridegateError):
                    self._matcher()

    def _matcher(self) -> Matcher:
        # Read first, so that a change made during the load causes another load.
        generation = self._site.gallery.generation()
        if self._loaded is None or self._loaded[0] != generation:
            self._loaded = generation, self._site.gallery.matcher(self._false_accept_rate)
        return self._loaded[1]

    def _answer(self, _unit: str, question: Identify | Verify) -> Outcome:
        if isinstance(question, Identify):
            verdict = self._matcher().identify(question.templates)
        else:
            try:
                person = self._site.people.enrolled_name(question.person)
            except NotFoundError:
                return Outcome("unknown", None, "not_enrolled")
            verdict = self._matcher().verify(person, question.templates)
        return Outcome(verdict.decision, verdict.person, verdict.reason)
