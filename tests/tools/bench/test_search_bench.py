import numpy as np
import pytest

from tools.bench import search
from tools.bench.synthetic_faces import SyntheticFaces, spread_of, typical_spread


def test_it_runs_without_real_data(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STRIDEGATE_DATA", str(tmp_path))
    for name, value in {"_PEOPLE": 2000, "_QUERIES": 50, "_TIMED_QUERIES": 5}.items():
        monkeypatch.setattr(search, name, value)
    records = {record["name"]: record for record in run("bench", "search", "--json").records}
    assert records["search"]["peer"] > 0
    assert records["search/same_best"]["ours"] == 100


def test_made_up_people_differ_and_vary_as_much_as_those_measured():
    def photos(spread):
        faces = SyntheticFaces(1500, spread)
        again = [np.frombuffer(faces.probe(person).data, "<f2") for person in range(1500)]
        return np.stack([faces.vectors, again], axis=1).astype(float)

    def distances(people):
        own = np.linalg.norm(people[:, 0] - people[:, 1], axis=1)
        others = np.linalg.norm(people[1:, 0] - people[:-1, 1], axis=1)
        return np.quantile([own[1:], others], [0.05, 0.5, 0.95], axis=1)

    measured = photos(typical_spread())
    assert distances(photos(spread_of(list(measured)))) == pytest.approx(
        distances(measured), rel=0.05
    )
