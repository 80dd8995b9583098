import cv2


def test_the_demo_without_a_face_model(run, tmp_path, monkeypatch, site):
    for module in ("edge.unit.wiring", "tools.demo.people", "tools.demo.run"):
        monkeypatch.setattr(f"{module}.identity_model", lambda: None)
    records = run("demo", "--json", "--picture", tmp_path / "demo.png").records
    assert {r["scenario"]: (r["opened"], r["reason"], *r["alarms"]) for r in records} == {
        "owner": (True, "badge_and_gait"),
        "stranger": (False, "unknown_badge"),
        "stolen_badge": (False, "gait_inconclusive"),
        "badge_and_photo": (False, "flat"),
        "stale_verdict": (False, "stale_verdict"),
        "tailgate": (True, "badge_and_gait", "tailgating"),
        "matcher_down": (True, "badge_and_gait"),
        "in_the_dark": (True, "badge_and_gait"),
        "side_view": (True, "badge_and_gait"),
        "monitor": (False, "monitor_only"),
    }
    assert records[-1]["verdicts"] == ["match walker 2"]
    assert cv2.imread(tmp_path / "demo.png").std() > 20
    assert not site.exists()
