"""`.ci/kernels` runs the kernels on an emulated ARM. This stands in for the libraries there."""

from dataclasses import replace

import cv2
import numpy as np

from edge.matcher.search import Matcher
from edge.unit.camera_pipeline import CameraPipeline
from hal.sim import film_walk


def templates(frames):
    pipeline = CameraPipeline(8)
    seen = [sighting for frame in frames for sighting in pipeline.feed(frame)] + pipeline.finish()
    return [template for sighting in seen for template in sighting.templates]


def test_a_decision_survives_other_rounding_and_other_vector_code():
    matcher = Matcher([("owner", template) for template in templates(film_walk(1, 0))])
    rng = np.random.default_rng(0)
    for person, decision in ((1, "match"), (20, "unknown")):
        frames = list(film_walk(person, 1))
        here = matcher.identify(templates(frames))
        last_bits = rng.integers(0, 2, frames[0].image.shape, np.uint8)
        cv2.setUseOptimized(False)
        try:
            there = matcher.identify(
                templates(replace(f, image=f.image ^ last_bits) for f in frames)
            )
        finally:
            cv2.setUseOptimized(True)
        assert (here.decision, there.decision) == (decision, decision)
