from contextlib import closing

import pytest

from board import shipped_profile
from hal.sim.door import SimulatedDoor
from tests.door_rig import KEY, Cable


@pytest.fixture
def wiring():
    return shipped_profile("simulator").door


@pytest.fixture
def world(wiring, tmp_path):
    return SimulatedDoor(wiring, tmp_path)


@pytest.fixture
def cable(tmp_path):
    (tmp_path / "key").write_text(KEY.hex())
    with closing(Cable()) as cable:
        yield cable
