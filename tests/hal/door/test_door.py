import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from hal.door import CardRead, Door, InputChange, RejectedRead, wiegand
from hal.door import door as door_module
from hal.sim.door import SimulatedDoor
from tests.door_rig import CARD, next_event, until


@pytest.fixture
def lockless(wiring):
    return replace(wiring, relay=None)


def test_inputs_are_reported_at_the_start_and_never_work_the_lock(wiring, world, tmp_path):
    world.set("fire", True)
    with Door(wiring, tmp_path) as door:
        state = {change.input: change.active for change in door.read(0)}
        assert state == {"door_open": False, "exit_button": False, "tamper": False, "fire": True}
        for name, active in [*state.items(), *((name, not on) for name, on in state.items())]:
            world.set(name, not active)
            change = next_event(door, InputChange)
            assert (change.input, change.active) == (name, not active)
        assert door.read(0.02) == []
    assert world.unlocks() == []


@pytest.mark.parametrize("length", [26, 34, 37])
def test_badges_in_quick_succession(lockless, tmp_path, length):
    wiring = replace(lockless, card_bits=length, inputs={})
    world = SimulatedDoor(wiring, tmp_path)
    with Door(wiring, tmp_path) as door:
        bits = wiegand.encode(CARD, length)
        world.send_bits([1 - bit for bit in bits])
        world.send_bits(bits[1:])
        world.badge(CARD)
        reads = []
        until(lambda: reads.extend(door.read(0.1)) or len(reads) == 3)
    assert [read.reason for read in reads[:2]] == ["wires_swapped", "wrong_length"]
    assert reads[2].card == CARD


def test_an_old_badge_is_not_given_to_the_service(lockless, world, tmp_path, monkeypatch):
    monkeypatch.setattr(door_module, "CARD_LIFE_S", 0.05)
    world.badge(1)  # before the start
    with Door(lockless, tmp_path) as door:
        world.badge(2)
        time.sleep(0.1)
        assert next_event(door, CardRead, RejectedRead).reason == "stale"
        assert door.read(0.05) == []


def test_another_process_can_work_the_door(lockless, world, tmp_path):
    script = (
        "import sys, pathlib, board, hal.sim.door as sim;"
        "sim.SimulatedDoor(board.shipped_profile('simulator').door, pathlib.Path(sys.argv[1]))"
        ".badge(77)"
    )
    with (
        Door(lockless, tmp_path) as door,
        subprocess.Popen([sys.executable, "-c", script, tmp_path]),
    ):
        assert next_event(door, CardRead).card == 77


def test_lamps(lockless, world, tmp_path):
    with Door(lockless, tmp_path) as door:
        for prompt, colours in (
            ("granted", [(True, False)]),
            ("look", [(True, True), (False, False), (True, True)]),
            ("refused", [(False, True)]),
        ):
            door.show(prompt)
            for colour in colours:
                until(lambda colour=colour: world.lamps == colour)
    assert world.lamps == (False, False)
