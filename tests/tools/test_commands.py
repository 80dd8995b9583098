"""The commands that work on files and on the site."""

import base64
import json
import os
import signal
import subprocess
import sys

import pytest

from edge.matcher.calibration import LEAST_PEOPLE
from edge.vision.models import model_path

CONSENT = ("--consent", "signed the form")


def write_list(path, rows, header="person,path,role"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def people(run):
    return {r["person"]: r["samples"] for r in run("people", "list", "--json").records}


def test_help_loads_nothing_heavy():
    code = "import sys, tools.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "sqlalchemy", "zmq", "rich", "msgspec"} & set(loaded)


def test_enrol_identify_and_verify(run, skeleton):
    for person, name in enumerate(["Zoë", "[red]李娜"]):
        run("enroll", name, skeleton(person, 0), skeleton(person, 1), *CONSENT)
    assert run("enroll", "ZOË", skeleton(0, 0), *CONSENT, "--json").records[0]["added"] == 0
    assert people(run) == {"Zoë": 2, "[red]李娜": 2}
    assert "[red]李娜" in run("people", "list").stdout

    as_given = f"{skeleton(0, 2).parent}/./{skeleton(0, 2).name}"
    known, stranger = run("--json", "identify", as_given, skeleton(7)).records
    assert (known["file"], known["decision"], known["person"]) == (as_given, "match", "Zoë")
    assert [c["person"] for c in known["candidates"]] == ["Zoë", "[red]李娜"]
    assert (stranger["decision"], stranger["person"]) == ("unknown", None)
    assert len(stranger["candidates"]) == 2
    assert len(run("identify", as_given, "--top", 1, "--json").records[0]["candidates"]) == 1

    own, other = run("verify", "zoë", skeleton(0, 2), skeleton(1, 2), "--json").records
    assert (own["person"], other["decision"]) == ("Zoë", "unknown")
    assert "nobody named 'Cy'" in run("verify", "Cy", skeleton(0, 2), status=1).stderr


def test_site_and_json_go_before_or_after_the_command(run, skeleton, tmp_path):
    other = ("--site", tmp_path / "other")
    run(*other, "enroll", "Ada", skeleton(0), *CONSENT)
    for words in (
        (*other, "--json", "people", "list"),
        ("people", *other, "--json", "list"),
        ("--site", tmp_path / "third", "people", "list", *other, "--json"),
    ):
        assert [record["person"] for record in run(*words).records] == ["Ada"]
    assert people(run) == {}


@pytest.mark.parametrize(
    "words",
    [
        "enroll Ada a.mp4",
        "enroll Ada --consent yes",
        "enroll Ada a.mp4 --list a.csv --consent yes",
        "enroll Ada a.mp4 --consent=",
        "bench nonsense",
        "identify",
        "identify a.mp4 --top 0",
        "identify a.mp4 --pose-runs-per-s nan",
        "evaluate a.csv --folds 1",
        "pair join not-a-code 127.0.0.1",
        "matcher --listen a:b",
        "unit",
    ],
)
def test_wrong_usage_is_status_2(run, words, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # the services would take over Ctrl-C
    assert run(*words.split(), status=2).stdout == ""


def test_bad_files_get_a_line_each_and_leave_the_gallery_unchanged(run, tmp_path, video):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "cut.mp4").write_bytes(video().read_bytes()[:600])
    files = [tmp_path / "empty.mp4", tmp_path / "cut.mp4", tmp_path / "gone.mp4", tmp_path, video()]
    lines = run("enroll", "Ada", *files, *CONSENT, status=1).stderr.splitlines()
    assert [line.partition(": ")[0] for line in lines] == list(map(str, files))
    assert "no usable sample (nobody_seen)" in lines[-1]
    assert people(run) == {}
    (record,) = run("identify", files[0], video(), "--json", status=1).records
    assert (record["file"], record["decision"]) == (str(video()), "no_sample")
    assert record["candidates"] == []


def test_a_list_enrols_its_good_rows_and_observes_a_file_once(run, skeleton, tmp_path, monkeypatch):
    from tools import observing

    observed, real = [], observing.observe_file
    monkeypatch.setattr(observing, "observe_file", lambda *a: observed.append(a[0]) or real(*a))
    rows = [
        ("Ada", skeleton(0), "enroll"),
        ("Bo", "gone\x1b[2J.trc", "enroll"),
        ("", skeleton(2), "enroll"),
        ("Cy", skeleton(3), "probe"),
        ("ada", os.path.relpath(skeleton(0), tmp_path), ""),
        ("Di", skeleton(4), ""),
    ]
    stderr = run(
        "enroll", "--list", write_list(tmp_path / "l.csv", rows), *CONSENT, status=1
    ).stderr
    assert "l.csv, line 3: " in stderr
    assert "gone\\x1b[2J.trc: " in stderr
    assert "l.csv, line 4: the name is empty" in stderr
    assert people(run) == {"Ada": 1, "Di": 1}
    assert len(observed) == 3


def test_show_export_and_forget(run, skeleton, site, tmp_path):
    run("enroll", "Ada", skeleton(0), *CONSENT)
    assert "signed the form" in run("people", "show", "ada").stdout
    assert "data" not in run("people", "show", "ada", "--json").records[0]["templates"][0]
    exported = run("people", "export", "Ada")
    template = base64.b64decode(exported.records[0]["templates"][0]["data"])
    assert len(template) > 100
    assert template not in (site / "site.db").read_bytes()
    run("people", "export", "--output", tmp_path / "all.json")
    assert (tmp_path / "all.json").read_text() == exported.stdout
    assert (tmp_path / "all.json").stat().st_mode & 0o777 == 0o600
    run("people", "export", "--output", tmp_path / "all.json", status=1)

    for refusal in ("n\n", ""):
        run("people", "forget", "Ada", stdin=refusal, status=1)
    assert people(run) == {"Ada": 1}
    assert run("people", "forget", "Ada", "--json", stdin="y\n").records[0]["samples"] == 1
    assert b"signed the form" not in (site / "site.db").read_bytes()
    run("people", "forget", "Ada", "--yes", status=1)


def test_calibrate(run, skeleton, tmp_path):
    assert f"at least {LEAST_PEOPLE} people" in run("calibrate", status=1).stderr
    rows = [(f"p{p}", skeleton(p, w)) for p in range(LEAST_PEOPLE) for w in range(2)]
    listed = write_list(tmp_path / "l.csv", rows)
    (fit,) = run("calibrate", "--list", listed, "--json").records
    assert (fit["people"], fit["samples"], people(run)) == (LEAST_PEOPLE, len(rows), {})
    run("enroll", "--list", listed, *CONSENT)
    assert run("calibrate", "--json").records == [fit]
    assert "is erased too" in run("people", "forget", "p0", "--yes").stderr


def test_evaluate_with_the_real_program_and_every_core(start, skeleton, site, tmp_path):
    pytest.importorskip("matplotlib")
    count = 2 * LEAST_PEOPLE
    rows = [(p, skeleton(p, w), r) for p in range(count) for w, r in enumerate(["enroll", "probe"])]
    listed = write_list(tmp_path / "l.csv", [*rows, (0, "gone.trc", "probe")])
    process = start("evaluate", listed, "--folds", 2, "--report", tmp_path / "r.html", "--json")
    stdout, stderr = process.communicate()
    record = json.loads(stdout)
    assert process.returncode == 1
    assert "gone.trc" in stderr
    assert "Traceback" not in stderr
    assert (record["probes"], record["no_sample"], record["uncalibrated_folds"]) == (
        count + 1,
        1,
        0,
    )
    assert 0.7 < record["uncalibrated"]["rank1"] <= count / (count + 1)
    assert record["fnir_at_fpir_1pct"] >= 1 / (count + 1) - 1e-9
    assert (tmp_path / "r.html").read_text().count("<svg") == 4
    assert not site.exists()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core needs no workers")
def test_ctrl_c_stops_the_workers_quietly(start, skeleton, tmp_path):
    rows = [("Ada", skeleton(0), n / 10_000) for n in range(5000)]
    listed = write_list(tmp_path / "l.csv", rows, "person,path,start_s")
    process = start("enroll", "--list", listed, *CONSENT)
    assert "added for Ada" in process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate(timeout=60)  # ends only when no worker holds the pipes
    assert process.returncode == 130
    assert all(line.startswith("Observing") for line in stderr.splitlines() if line)


def test_models_install_from_a_folder(run, tmp_path, monkeypatch):
    def state(*words):
        return {r["name"]: r["state"] for r in run(*words, "--json").records}["pose_landmark_full"]

    installed = model_path("pose_landmark_full").parent
    monkeypatch.setenv("STRIDEGATE_MODELS", str(tmp_path / "models"))
    assert state("models") == "missing"
    assert "holds neither" in run("models", "install", "--from", tmp_path, status=1).stderr
    assert state("models", "install", "--from", installed) == "installed"
    assert state("models", "list") == "installed"


def test_bench_prints_results_and_goes_on_after_a_bad_input(run, video):
    done = run("bench", "background_f", "background", "--input", video(), "--json", status=1)
    assert "--truth" in done.stderr
    assert done.records
    for record in done.records:
        assert record["name"].startswith("background")
        assert record["unit"]
        assert record["ratio"] == pytest.approx(record["peer"] / record["ours"])
