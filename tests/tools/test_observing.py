"""What commands show while they observe files."""

from tools import progress


def test_a_single_video_shows_its_progress_frame_by_frame(run, video, monkeypatch):
    monkeypatch.setattr(progress, "LINE_INTERVAL_S", 0.0)
    finished = run("identify", video(), "--json")
    shown = [line for line in finished.stderr.splitlines() if line.startswith("Observing")]
    assert shown == [f"Observing frames: {n + 1} of 15" for n in range(15)]
    assert len(finished.records) == 1
