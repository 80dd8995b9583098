from tools.bench import BENCHMARKS
from tools.bench.result import Inputs


def test_each_driver_is_measured_against_its_own_wire_rate(monkeypatch):
    monkeypatch.setattr("tools.bench.lidar._FRAMES", 5)
    results = list(BENCHMARKS["lidar"](Inputs()))
    assert {result.name: result.peer for result in results} == {
        "lidar_tofcam635": 1.0,
        "lidar_cyglidar_d2": 0.3,
        "lidar_maixsense_a010": 0.3,
    }
    assert all(result.ratio == result.ours / result.peer > 0 for result in results)
