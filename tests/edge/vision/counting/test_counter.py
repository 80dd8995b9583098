from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from board import Overhead
from edge.vision.counting import ThresholdCounter
from hal.sim import SimulatedLidar
from hal.sim.threshold import Kind, passage

MODELS = ["maixsense_a010", "cyglidar_d2"]


def film(way, model):
    return list(SimulatedLidar(way.scene, model, way.viewpoint, daylight=way.daylight))


def count(way, model, frames, inward="bottom"):
    counter = ThresholdCounter(Overhead(model, way.viewpoint.position_m[2], inward))
    crossings = [direction for frame in frames for direction in counter.feed(frame)]
    return crossings.count("in"), crossings.count("out")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(get_args(Kind), 20_000)))
def test_people_are_counted_each_way(model, seed, kind):
    way = passage(kind, seed)
    assert count(way, model, film(way, model)) == (way.went_in, way.went_out)


@pytest.mark.parametrize(("turns", "inward"), [(1, "right"), (2, "top"), (3, "left")])
def test_the_lidar_may_be_turned(turns, inward):
    way = passage("alone", 20_000)
    frames = [
        replace(frame, range_m=np.rot90(frame.range_m, turns), lens=frame.lens.turned(turns))
        for frame in film(way, MODELS[1])
    ]
    assert count(way, MODELS[1], frames, inward) == (1, 0)


def test_dropped_and_repeated_frames_change_no_count():
    way = passage("close_behind", 20_008)
    frames = [one for frame in film(way, MODELS[0]) if frame.sequence % 10 for one in (frame,) * 2]
    assert count(way, MODELS[0], frames) == (2, 0)


def test_frames_without_a_range_count_nobody():
    way = passage("alone", 20_000)
    frames = [replace(frame, range_m=frame.range_m * np.nan) for frame in film(way, MODELS[1])]
    assert count(way, MODELS[1], frames) == (0, 0)
