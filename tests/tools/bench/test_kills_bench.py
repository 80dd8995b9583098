from tools.bench.kills import losses
from tools.bench.result import Inputs


def test_a_few_kills_lose_nothing_and_open_nothing():
    counts = {r.name.removeprefix("kills_"): r.ours for r in losses(Inputs(), kills=4)}
    assert counts.pop("events_acknowledged") and counts.pop("enrolments_acknowledged")
    assert counts.pop("made") == 4
    del counts["unlocks"]
    assert set(counts.values()) == {0}, counts
