import pytest

from edge.unit.sighting import Sighting
from tests.toy_gait import toy_walk
from tools.samples import NoSampleInFileError, own_samples


def walker(start_s, end_s, prominence=1.0):
    return Sighting(1, start_s, end_s, prominence, (toy_walk(0, int(start_s)),))


def other(start_s, end_s, prominence):
    return Sighting(2, start_s, end_s, prominence, (), "not_walking")


def test_passes_that_follow_one_another_are_all_taken():
    assert len(own_samples("f", [walker(0, 3), walker(2.9, 6), other(0, 6, 0.1)])) == 2


@pytest.mark.parametrize("company", [walker(1, 4, 0.2), other(0, 6, 5.0)])
def test_a_file_is_refused_when_it_is_unclear_who_is_meant(company):
    with pytest.raises(NoSampleInFileError, match="f: two people are in view together"):
        own_samples("f", [walker(0, 3), company])


def test_no_walk_gives_the_reason():
    with pytest.raises(NoSampleInFileError, match=r"no usable sample \(not_walking\)"):
        own_samples("f", [other(0, 1, 1.0)])
