"""The kernel against its NumPy twin, on seeded scenes of awkward sizes."""

import cv2
import numpy as np
import pytest

from edge.native.background import BackgroundModel
from tests.edge.native.background_twin import BackgroundTwin

# All are too small for shake to be followed, but the last, which is too plain.
SIZES = [(1, 1), (1, 40), (37, 1), (5, 7), (33, 31), (41, 97), (40, 64), (90, 65), (321, 323)]


@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_masks_and_pictures_match_bit_for_bit(size, channels):
    rng = np.random.default_rng(size)
    height, width = size
    large = height > 100
    coarse = rng.uniform(20, 230, (*((2, 2) if large else (9, 9)), *channels))
    scene = cv2.resize(coarse, (width, height))
    model, twin = (kind(scene.astype(np.uint8)) for kind in (BackgroundModel, BackgroundTwin))
    gain, offset, found = 1.0, 0.0, 0
    for frame in range(4 if large else 50):
        if frame % 4 == 0:
            x0, y0 = rng.integers(width // 2 + 1), rng.integers(height // 2 + 1)
            box, paint = (x0, y0, x0 + width // 3, y0 + height // 2), rng.uniform(0, 255, channels)
        if frame % 7 == 3:
            gain, offset = rng.uniform(0.3, 1.8, channels), rng.choice([0, 0, 30])
        image = scene.copy()
        image[: height // 3, width // 2 :] *= 0.7 if frame % 5 else 1
        image[box[1] : box[3], box[0] : box[2]] = paint
        image = image * gain + offset + rng.normal(0, 1.5, image.shape)
        if frame > 42:
            image = rng.choice([0, 255], image.shape)
        arguments = image.clip(0, 255).astype(np.uint8), rng.choice([0, 0.04, 0.3, 2])
        hold = [box] * (frame % 3 == 0)

        mask = model.apply(*arguments, hold)

        np.testing.assert_array_equal(mask, twin.apply(*arguments, hold), f"frame {frame}")
        np.testing.assert_array_equal(np.atleast_3d(model.image()), twin.image(), f"frame {frame}")
        found += np.count_nonzero(mask)
    assert found or min(size) < 10
