"""The benchmarks of the per-pixel kernels. Their speed is reported, never asserted."""

import numpy as np
import pytest

from hal.camera.video_file import VideoWriter
from hal.errors import InputError
from tools.bench import BENCHMARKS
from tools.bench.result import Inputs


def write(path, images):
    with VideoWriter(path, 25) as video:
        for image in images:
            video.write(image)
    return path


@pytest.fixture
def masks():
    masks = np.zeros((20, 64, 96), np.uint8)
    for frame in range(10, 20):
        masks[frame, 16:48, 6 * frame - 50 : 6 * frame - 30] = 255
    return masks


@pytest.fixture
def video(tmp_path, masks):
    return write(tmp_path / "scene.mp4", np.where(masks, np.uint8(30), np.uint8(150)))


def score(video, masks):
    truth = write(video.with_name("truth.mp4"), masks)
    (result,) = BENCHMARKS["background_f"](Inputs(video, truth))
    return result


@pytest.mark.parametrize(
    ("name", "rows"), [("background", ["background", "background_grey"]), ("pll", ["pll"])]
)
def test_a_given_video_is_timed_beside_the_peer(video, name, rows):
    results = list(BENCHMARKS[name](Inputs(video)))
    assert [result.name for result in results] == rows
    for result in results:
        assert (result.unit, result.data) == ("ms/frame", "given")
        assert result.ratio == pytest.approx(result.peer / result.ours)


def test_the_f_measure_follows_the_truth_and_skips_what_is_not_scored(video, masks):
    assert score(video, masks).ours > 0.95
    masks[:, 32:] = 0
    assert score(video, masks).ours == pytest.approx(2 / 3, abs=0.03)
    masks[:, 32:] = 128
    assert score(video, masks).ours > 0.95


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda masks: masks[:15], "fewer frames"),
        (lambda masks: np.concatenate([masks, masks]), "more frames"),
        (lambda masks: masks[:, :32], "not the size"),
        (np.zeros_like, "no foreground"),
    ],
)
def test_truth_that_does_not_fit_is_named(video, masks, spoil, cause):
    with pytest.raises(InputError, match=f"truth.mp4: .*{cause}"):
        score(video, spoil(masks))


def test_a_video_without_truth_is_refused(video):
    with pytest.raises(InputError, match="--truth"):
        list(BENCHMARKS["background_f"](Inputs(video)))


def test_without_real_data_the_simulator_is_scored_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("STRIDEGATE_DATA", str(tmp_path))
    (result,) = BENCHMARKS["background_f"](Inputs())
    assert result.data == "simulated"
    assert result.ours > 0.93


def test_it_beats_both_peers_under_passing_clouds(data):
    scene = data / "background"
    inputs = Inputs(scene / "sunlight.mp4", scene / "sunlight_truth.mkv")
    (result,) = BENCHMARKS["background_f"](inputs)
    assert result.peer == pytest.approx(0.40, abs=0.02)
    assert result.ratio > 1.2
