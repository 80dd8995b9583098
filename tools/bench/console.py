"""How long the console's pages take on a simulated estate with a full log, over real HTTP."""

import random
import re
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlencode

import sqlalchemy as sa

from edge.link.messages import Health
from edge.link.sockets import Address
from edge.link.traffic import Contact, Traffic
from edge.site import schema
from edge.site.bulk import insert_rows
from edge.site.names import name_digest
from edge.site.store import Site
from tools.bench.long_log import fill_log
from tools.bench.result import Inputs, Result
from tools.bench.synthetic_faces import SyntheticFaces, typical_spread
from tools.console.launch import listen, serving
from tools.console.reading import Reading

ENTRIES = 5_000_000
PEOPLE = 100_000
DOORS = 200

_WITH_SAMPLES = 30
_VIEWS = 5
_PASSWORD = "for a scratch site"


def pages(_: Inputs) -> Iterator[Result]:
    """Each page's median, and the slowest single view, first views included."""
    listener = listen(Address(port=0), None)
    with listener.socket, tempfile.TemporaryDirectory() as folder:
        with Site(Path(folder)) as site:
            traffic = populate(site)
        with serving(listener, Path(folder), lambda: Reading(traffic, 0.0), None):
            timings = time_pages(listener.url)
    for page, times_ms in timings.items():
        yield Result(f"console {page}", statistics.median(times_ms), None, "ms", None, "simulated")
    slowest_ms = max(map(max, timings.values()))
    yield Result("console slowest view", slowest_ms, None, "ms", None, "simulated")


def populate(site: Site) -> Traffic:
    chance, traffic, now = random.Random(0), Traffic(), int(time.time())
    site.operators.add("bench", "administrator", _PASSWORD)
    site.groups.add("staff")
    for door in (f"door {n}" for n in range(DOORS)):
        site.units.admit(door, chance.randbytes(32).hex())
        site.units.put_to_use(door)
        site.rights.grant("staff", door, "mon-fri 07:00-19:00", group=True)
        traffic.contacts[door] = Contact(now, "", Health("ready", PEOPLE, False, 0, ()))
    names = {chance.getrandbits(62): f"walker {n}" for n in range(PEOPLE)}
    with site.database.writing(lengthy=True) as connection:
        door_id = connection.scalar(sa.select(schema.doors.c.id).filter_by(name="door 1"))
        staff = connection.scalar(sa.select(schema.groups.c.id))
        columns = "id", "name", "name_key", "name_digest", "enrolled_at", "added_in", "badge_only"
        rows = [(own, name, name, name_digest(name), now, 0, False) for own, name in names.items()]
        insert_rows(connection, schema.people, columns, rows)
        cards = [(own, str(card)) for card, own in enumerate(names, 1)]
        insert_rows(connection, schema.badges, ("person_id", "card"), cards)
        members = [(staff, own) for own in names]
        insert_rows(connection, schema.memberships, ("group_id", "person_id"), members)
        own_rights = [(door_id, own, "always") for own in list(names)[::20]]
        insert_rows(connection, schema.grants, ("door_id", "person_id", "schedule"), own_rights)
    faces = SyntheticFaces(_WITH_SAMPLES, typical_spread())
    for n in range(_WITH_SAMPLES):
        site.people.enroll(f"walker {n}", [faces.probe(n), faces.probe(n)], "simulated", True)
    fill_log(site, ENTRIES)
    return traffic


def time_pages(url: str) -> dict[str, list[float]]:
    handlers = urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
    browser = urllib.request.build_opener(*handlers)

    def fetch(page: str, **form: str) -> str:
        with browser.open(url + page, urlencode(form).encode() or None, timeout=120) as response:
            return str(response.read().decode())

    token = re.findall(r'name="csrf_token" value="(.+?)"', fetch("/login"))[0]
    fetch("/login", name="bench", password=_PASSWORD, csrf_token=token)  # else it raises
    timings: dict[str, list[float]] = {page: [] for page in _pages()}
    for page, times_ms in timings.items():
        for _ in range(_VIEWS):
            started_s = time.perf_counter()
            fetch(page)
            times_ms.append(1000 * (time.perf_counter() - started_s))
    return timings


def _pages() -> list[str]:
    """Every page, and the searches that find the least, which have the most to look through."""
    spring = date.today() - timedelta(days=270)
    return [
        *("/", "/doors", "/door?door=door+1", "/groups", "/group?group=staff", "/erasures"),
        *("/people", "/people?search=nobody", "/people?search=4711", "/people?after=walker+9"),
        *("/people?door=door+1", "/person?person=walker+1", "/erase?person=walker+1"),
        *("/enrol", "/account", "/log", f"/log?before={ENTRIES // 2}", "/log?person=walker+2"),
        *("/log?card=4711", "/log?kind=alarm&door=door+1", "/log?kind=granted&reason=tailgating"),
        *(f"/log?until={spring}", f"/log?since={spring}&until={spring}&kind=refused"),
        *("/log?text=nothing", "/log?text=walker", "/log?text=walker&kind=alarm&door=door+1"),
        "/accuracy",
    ]
