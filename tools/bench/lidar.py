"""Each lidar driver beside the fastest that its wire can deliver."""

from collections.abc import Iterator

from hal.lidar import MODELS
from hal.sim import Scene, SimulatedLidar, walker
from tools.bench.result import Inputs, Result
from tools.bench.timing import cpu_ms_each

_FRAMES = 200
_BITS_PER_BYTE = 10  # 8N1
_A010_TOP_BAUD = 3_000_000  # on its UART; the rate set on its USB port is nominal


def speed(inputs: Inputs) -> Iterator[Result]:
    """Bytes for each second of the driver's CPU time: reading the port, checking and decoding.

    The simulated device runs in another thread, which is not counted.
    """
    for model, part in MODELS.items():
        baud = _A010_TOP_BAUD if model == "maixsense_a010" else part.baud
        ours, wire = part.frame_bytes / _frame_ms(model) / 1e3, baud / _BITS_PER_BYTE / 1e6
        yield Result.of_score(f"lidar_{model}", ours, wire, "MB/s", "simulated")


def _frame_ms(model: str) -> float:
    with SimulatedLidar(Scene([walker(0)], duration_s=_FRAMES), model, serial=True) as lidar:
        lidar.read()  # configures the device
        return cpu_ms_each([lambda _: lidar.read()], range(_FRAMES))[0]
