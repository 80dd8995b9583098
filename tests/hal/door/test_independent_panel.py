"""Against `osdp` 1.6, which shares no code with libosdp but takes its import name.

OSDP_PANEL_PATH is the folder that it is installed in; `.ci/osdp` sees to that.
"""

import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from hal.door import Door, DoorWiring, Health
from hal.door.wiring import OsdpPort
from tests.door_rig import CARD, CARD_BYTES, KEY, grant_when_online, next_event, until

pytestmark = pytest.mark.skipif("OSDP_PANEL_PATH" not in os.environ, reason="run .ci/osdp")
LINE = f"26 {CARD_BYTES.hex()}\n".encode()

# It makes a reader's key from a master key and the identity that the reader gives.
DERIVE = """
import sys
from osdp._secure_channel import calculate_scbk
print(calculate_scbk(bytes.fromhex(sys.argv[1]), bytes.fromhex("0000010000000000")).hex())
"""


def their_python(*arguments, **options):
    env = os.environ | {"PYTHONPATH": os.environ["OSDP_PANEL_PATH"]}
    return subprocess.Popen(
        [sys.executable, *arguments], env=env, stdout=subprocess.PIPE, bufsize=0, **options
    )


@pytest.fixture
def wiring(cable, tmp_path):
    (tmp_path / "key").write_bytes(their_python("-c", DERIVE, KEY.hex()).communicate()[0])
    return DoorWiring("simulated", panel=OsdpPort(cable.ours, "key", baud=115200))


@contextmanager
def their_panel(cable):
    script = Path(__file__).with_name("independent_panel.py")
    with their_python(script, cable.theirs, KEY.hex(), stdin=subprocess.PIPE) as process:

        def next_card(within_s):
            arrived = select.select([process.stdout], [], [], within_s)[0]
            return process.stdout.readline() if arrived else None

        yield next_card


def deliver(door, next_card):
    until(lambda: grant_when_online(door) or next_card(2) == LINE)


def test_cards_arrive_encrypted_before_and_after_noise(wiring, cable, tmp_path):
    with Door(wiring, tmp_path) as door, their_panel(cable) as next_card:
        grant_when_online(door)
        assert next_card(10) == LINE
        cable.add_noise(seed=3)
        time.sleep(1)
        cable.mend()
        deliver(door, next_card)
    assert CARD_BYTES not in cable.from_us


def test_a_panel_that_restarts_is_served_again(wiring, cable, tmp_path):
    with Door(wiring, tmp_path) as door:
        for _ in range(2):
            with their_panel(cable) as next_card:
                deliver(door, next_card)


@pytest.mark.parametrize("lost", ["polls", "replies"])
def test_a_card_held_up_by_an_outage_never_arrives(wiring, cable, tmp_path, lost):
    with Door(wiring, tmp_path) as door, their_panel(cable) as next_card:
        grant_when_online(door)
        assert next_card(10) == LINE
        cable.lose(lost)
        door.grant(CARD, 5)
        assert "card" in next_event(door, Health).fault
        cable.mend()
        assert next_card(4) is None


def test_a_unit_that_restarts_is_taken_back(wiring, cable, tmp_path):
    with their_panel(cable) as next_card:
        for _ in range(4):  # the panel's sequence number may be at any of three values
            with Door(wiring, tmp_path) as door:
                deliver(door, next_card)
