"""The two services as separate processes, on loopback."""

import json
import signal
import socket

import pytest

BUDGET = ("--pose-runs-per-s", 8)
PATIENCE_S = 120


@pytest.fixture
def matcher(start):
    process = start("matcher", "--listen", "127.0.0.1:0", "--json")
    process.address = json.loads(process.stdout.readline())["listening"]
    return process


@pytest.fixture
def patient(tmp_path):
    path = tmp_path / "patient.toml"
    path.write_text("[matcher]\ndeadline_s = 10\n")
    return path


def verdicts(process):
    stdout, process.said = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, process.said
    return [
        (v["decision"], v["person"] or v["reason"]) for v in map(json.loads, stdout.splitlines())
    ]


def test_a_unit_on_the_matchers_own_site_needs_no_pairing(run, start, matcher, video, patient):
    run("enroll", "Ada", video(1), "--consent", "signed", *BUDGET)
    run("people", "grant", "Ada")
    words = ("--camera", video(1), "--matcher", matcher.address, "--config", patient, *BUDGET)
    unit = start("unit", *words, "--json", PYTHONPROFILEIMPORTTIME="1")
    assert verdicts(unit) == [("match", "Ada")]
    assert "edge.unit.service" in unit.said
    assert not any(heavy in unit.said for heavy in ("sqlalchemy", "alembic", "matplotlib"))
    matcher.send_signal(signal.SIGTERM)
    assert matcher.communicate(timeout=PATIENCE_S) == ("", "")
    assert matcher.returncode == 0


def test_pairing_and_revoking_a_unit_with_its_own_site(run, start, matcher, video, tmp_path):
    door = ("--site", tmp_path / "door")
    key = run("keys", "unit", *door).stdout.strip()
    matcher_key = run("keys", "admit", "Front", key, "--json").records[0]["matcher_key"]
    assert matcher_key == run("keys", "matcher").stdout.strip()
    (tmp_path / "door" / "unit.toml").write_text(
        f"[camera]\nsource = '{video(1)}'\npose_runs_per_s = 8\n"
        f"[matcher]\naddress = '{matcher.address}'\nkey = '{matcher_key}'\ndeadline_s = 10\n"
    )
    assert verdicts(start("unit", *door, "--json")) == [("unknown", "nobody_to_compare")]
    run("keys", "revoke", "front")
    states = {r["unit"]: bool(r["revoked_at"]) for r in run("keys", "list", "--json").records}
    assert states == {"Front": True, "local": False}
    assert verdicts(start("unit", *door, "--json")) == [("unknown", "unit_not_admitted")]
    assert key in matcher.stderr.readline()
    assert not (tmp_path / "door" / "matcher.key").exists()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_unit_without_camera_or_matcher_names_both_and_stops_when_told(start, tmp_path, stop):
    (tmp_path / "brisk.toml").write_text("[matcher]\ndeadline_s = 0.1\n")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        words = ("--matcher", f"127.0.0.1:{reserved.getsockname()[1]}")
        camera = "/dev/v4l/by-id/stridegate-test-absent"
        unit = start("unit", "--camera", camera, "--config", tmp_path / "brisk.toml", *words)
        said = ""
        while not (camera in said and "matcher_unreachable" in said):
            line = unit.stderr.readline()
            assert line, said
            said += line
        unit.send_signal(stop)
        assert verdicts(unit) == []


def test_a_bad_configuration_is_one_line(start, tmp_path):
    (path := tmp_path / "unit.toml").write_text("[camera]\nsorce = 'csi:0'\n")
    unit = start("unit", "--config", path)
    assert unit.communicate() == ("", f"{path}: camera.sorce: unknown key\n")
    assert unit.returncode == 1
