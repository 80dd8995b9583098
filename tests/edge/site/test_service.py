import threading
from contextlib import closing, contextmanager

import pytest

from edge.link.client import LinkClient
from edge.link.keys import KeyPair
from edge.link.messages import Identify, LinkError, Outcome, Verify
from edge.link.sockets import Address
from edge.site.errors import SiteError
from edge.site.service import MatcherService
from edge.site.store import Site
from edge.template import Template
from tests.toy_gait import EXTRACTOR, toy_walk

PATIENCE_S = 20


@contextmanager
def serving(site, keys=None):
    """Gives a function that asks a running matcher, which has its own connection to the site."""
    stop = threading.Event()
    with Site(site.folder.path) as its_site:
        service = MatcherService(its_site, Address(port=0))
        thread = threading.Thread(target=service.run, args=[stop])
        thread.start()
        client = LinkClient(service.address, keys or site.folder.unit_keys(), service.public_key)
        try:
            with closing(client):
                yield lambda question: client.ask(question, PATIENCE_S)
        finally:
            stop.set()
            thread.join()


def test_changes_to_the_site_show_in_the_very_next_answer(site):
    ada = Identify((toy_walk(0, 1),))
    with serving(site) as ask:
        assert ask(ada).decision == "unknown"
        site.people.enroll("Ada", [toy_walk(0)], "signed")
        assert ask(ada) == Outcome("match", "Ada", "above_threshold")
        site.people.forget("Ada")
        assert ask(ada).decision == "unknown"


def test_a_new_calibration_is_picked_up(site):
    site.people.enroll("Ada", [toy_walk(0)], "signed")
    sloppy = Identify((toy_walk(0, 1, noise=0.7),))
    others = [(f"p{p}", toy_walk(p, w, noise=0.7)) for p in range(1, 20) for w in range(4)]
    with serving(site) as ask:
        assert ask(sloppy).decision == "unknown"
        site.gallery.calibrate_on(others)
        assert ask(sloppy).person == "Ada"


def test_verification(site):
    site.people.enroll("Ada", [toy_walk(0)], "signed")
    site.people.enroll("Bo", [toy_walk(1)], "signed")
    walk = (toy_walk(0, 1),)
    with serving(site) as ask:
        assert ask(Verify("ada ", walk)).person == "Ada"
        assert ask(Verify("Bo", walk)) == Outcome("unknown", None, "below_threshold")
        assert ask(Verify("Cy", walk)) == Outcome("unknown", None, "not_enrolled")
        junk = (Template("gait", EXTRACTOR, 1.0, b"junk"),)
        assert ask(Verify("Ada", junk)).decision == "no_sample"


def test_strangers_are_unknown_and_leave_no_trace(site):
    for person in range(2):
        site.people.enroll(f"p{person}", [toy_walk(person)], "signed")
    with serving(site) as ask:
        before = {file: file.read_bytes() for file in site.folder.path.iterdir()}
        assert {ask(Identify((toy_walk(p),))).decision for p in range(2, 52)} == {"unknown"}
    assert {file: file.read_bytes() for file in site.folder.path.iterdir()} == before


def test_admitting_and_revoking_while_it_runs(site):
    keys, question = KeyPair.generate(), Identify((toy_walk(0),))
    with serving(site, keys) as ask:
        for _ in range(2):
            with pytest.raises(LinkError, match="unit_not_admitted"):
                ask(question)
            site.units.admit("Front door", keys.public)
            assert ask(question).decision == "unknown"
            site.units.revoke("front door")


def test_the_local_unit_stays_revoked_after_a_restart(site):
    with serving(site):
        site.units.revoke("local")
    with serving(site) as ask, pytest.raises(LinkError, match="unit_not_admitted"):
        ask(Identify(()))


def test_a_name_or_key_in_use_is_not_replaced(site):
    site.units.admit("front", "a" * 64)
    site.units.admit("Front", "A" * 64)
    for name, key in (("front", "b" * 64), ("back", "a" * 64)):
        with pytest.raises(SiteError, match="revoke it first"):
            site.units.admit(name, key)
    assert [(unit.unit, unit.key) for unit in site.units.records()] == [("front", "a" * 64)]
