"""Real processes, killed at random moments. STRIDEGATE_KILLS sets how many times."""

import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from edge.site.errors import SiteError
from edge.site.log.reading import Filter
from tests.sites import eventually

KILLS = int(os.environ.get("STRIDEGATE_KILLS", 3))

MATCHER = """
import sys, threading
from pathlib import Path
from edge.link.sockets import Address
from edge.site.service import MatcherService
from edge.site.store import Site
service = MatcherService(Site(Path(sys.argv[1])), Address(port=int(sys.argv[2])))
print(service.address.port, flush=True)
service.run(threading.Event())
"""

# Appends each number to a file once the event or the template that carries it is acknowledged.
UNIT = """
import itertools, sys, threading, time
from pathlib import Path
from edge.access.events import DoorEvent
from edge.link.sockets import Address
from edge.site.folder import SiteFolder
from edge.template import Template
from hal.errors import StridegateError
folder, acknowledged, first, port, key = sys.argv[1:]
if key:
    from edge.unit.authority.central import central_authority
    authority = central_authority(SiteFolder(Path(folder)), Address(port=int(port)), key)
    assert "sqlalchemy" not in sys.modules
else:
    from edge.unit.authority.embedded import embedded_authority
    authority = embedded_authority(SiteFolder(Path(folder)))
notes = open(acknowledged, "ab", buffering=0)

def enrol():
    number = int(first)
    while not time.sleep(0.03):
        try:
            if enrolment := authority.enrolment():
                sample = Template("gait", "other", 1.0, b"%d" % number)
                authority.submit_enrolment(enrolment, [sample], ["walk"])
                notes.write(b"template %d\\n" % number)
                number += 1
        except StridegateError:
            pass

threading.Thread(target=enrol).start()
print(flush=True)
for number in itertools.count(int(first)):
    authority.record(DoorEvent("granted", "badge", "Ada", number))
    notes.write(b"event %d\\n" % number)
    time.sleep(0.005)
"""


class Process:
    def __init__(self, script, *arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.said = self._process.stdout.readline()

    def kill(self):
        with self._process as process:
            process.kill()


@pytest.mark.parametrize("form", ["central", "embedded"])
def test_nothing_acknowledged_is_lost_or_doubled(site, unit_folder, tmp_path, form):
    rng, notes, running = random.Random(5), tmp_path / "acknowledged", {}
    is_central = form == "central"
    folder = unit_folder if is_central else site.folder
    key = site.folder.matcher_keys().public if is_central else ""

    def acknowledged(kind):
        lines = notes.read_text().split("\n")[:-1]
        return [int(line.split()[1]) for line in lines if line.startswith(kind)]

    def logged():
        return [entry.card for entry in site.log.entries(Filter(kind="granted"))]

    def operate():
        with suppress(SiteError):
            steps.extend(
                site.enrolments.at_door("Bo", "Front", "signed", 10**6, stopped=over.is_set)
            )

    steps, over = [], threading.Event()
    operator = threading.Thread(target=operate)
    operator.start()
    port = 0
    try:
        for life in range(1, KILLS + 2):
            if is_central and "matcher" not in running:
                running["matcher"] = Process(MATCHER, site.folder.path, port)
                port = int(running["matcher"].said)
            if "unit" not in running:
                running["unit"] = Process(UNIT, folder.path, notes, life * 10**6, port, key)
                assert running["unit"].said
            before = len(steps)
            eventually(lambda before=before: len(steps) > before + 1)  # templates are arriving
            if life <= KILLS:
                time.sleep(rng.uniform(0, 0.4))
                running.pop("matcher" if is_central and life % 2 else "unit").kill()
        events = eventually(lambda: acknowledged("event"))
        eventually(lambda: events[-1] in logged())
    finally:
        for process in running.values():
            process.kill()
        over.set()
        operator.join()
    cards = logged()
    assert cards == sorted(set(cards))
    assert set(events) <= set(cards)
    enrolled = [int(template.data) for template in site.people.record("Bo").templates]
    assert len(enrolled) == len(set(enrolled))
    assert set(enrolled) >= set(acknowledged("template")) != set()
    assert site.log.verify().entries > len(cards)
