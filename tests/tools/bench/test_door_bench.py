from tools.bench.door import latency
from tools.bench.result import Inputs


def test_the_relay_is_timed_central_and_alone(monkeypatch):
    monkeypatch.setattr("tools.demo.people.PEOPLE", [1])
    results = {result.name: result.ours for result in latency(Inputs(), trials=2)}
    assert results["door_gait_central_p99"] > 0
    assert results["door_gait_alone_p99"] > 0
