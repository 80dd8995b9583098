import pytest

from hal.errors import InputError
from tests.face_models import face_models  # noqa: F401
from tools.bench import BENCHMARKS
from tools.bench.result import Inputs


def test_speakers_are_told_apart_by_motion_alone(data):
    results = {result.name: result for result in BENCHMARKS["motion"](Inputs(data / "mouths"))}
    assert results["motion_eer"].ours < min(5, results["motion_eer"].peer)
    assert results["motion_eer_uncalibrated"].ours < 5


@pytest.mark.usefixtures("face_models")
def test_the_right_word_ranks_first(data):
    (result,) = BENCHMARKS["motion"](Inputs(data / "face_rgbd"))
    assert result.ours >= 90


def test_a_folder_without_takes_is_refused(tmp_path):
    with pytest.raises(InputError, match="four speakers"):
        list(BENCHMARKS["motion"](Inputs(tmp_path)))
