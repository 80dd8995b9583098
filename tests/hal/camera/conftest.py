import time

import pytest


@pytest.fixture
def next_fault():
    """Waits for a live camera to report a fault, and returns it in words."""

    def wait(camera):
        deadline_s = time.monotonic() + 30
        while (fault := camera.fault) is None:
            assert time.monotonic() < deadline_s
            time.sleep(0.002)
        return str(fault)

    return wait
