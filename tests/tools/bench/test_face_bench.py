from edge.vision import models
from tests.face_models import face_models, no_face_model  # noqa: F401
from tools.bench import face


def test_it_runs_with_no_identity_model_and_installs_none(run, data, no_face_model, monkeypatch):  # noqa: F811
    monkeypatch.setattr(face, "_PICTURES", 3)
    records = run("bench", "face", "--input", data / "lfw/0079fa41_0.jpg", "--json").records
    assert [record["name"] for record in records] == ["face", "face/kept_frame", "face/verdict"]
    assert all(record["ours"] > 0 for record in records)
    assert models.identity_model() is None
