import cv2
import msgspec
import numpy as np
import pytest

from hal.face_sensor import FaceSensorCalibration, FaceSensorSettings
from hal.face_sensor.calibration import Registration
from hal.lens import PinholeLens


@pytest.mark.parametrize("seed", range(6))
def test_a_near_square_lands_where_the_colour_camera_sees_it(seed):
    rng = np.random.default_rng(seed)
    colour = PinholeLens.from_view(320, 240, rng.uniform(50, 70))
    depth = PinholeLens.from_view(212, 120, 85)
    rotation = cv2.Rodrigues(rng.normal(0, 0.04, 3))[0]
    shift_m = rng.uniform(-0.05, 0.05, 3)
    calibration = FaceSensorCalibration(
        colour, depth, tuple(map(tuple, rotation)), tuple(shift_m), depth_unit_m=0.0001
    )
    raw = np.full((120, 212), 15000, np.uint16)
    raw[50:71, 95:116] = 6000

    depth_m = Registration(calibration)(raw)

    centre_m = rotation @ depth.unproject([105, 60], 0.6) + shift_m
    rows, columns = np.nonzero((depth_m > 0) & (depth_m < 1))
    assert [columns.mean(), rows.mean()] == pytest.approx(colour.project(centre_m), abs=2)
    assert np.median(depth_m[rows, columns]) == pytest.approx(centre_m[2], abs=0.002)
    assert len(rows) > 0.8 * np.ptp(rows) * np.ptp(columns)  # the wall does not show through


LENS = {
    "model": "pinhole",
    "width_px": 64,
    "height_px": 48,
    "centre_x_px": 32,
    "centre_y_px": 24,
    "focal_x_px": 60,
    "focal_y_px": 60,
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"translation_m": [25, 0, 0]}, "millimetres"),
        ({"rotation": [[1, 0, 0], [0, 1, 0], [0, 0, -1]]}, "not a rotation"),
        ({"depth_unit_m": 1}, "depth_unit_m"),
        ({"depth": {**LENS, "focal_x_px": 0}}, "focal lengths"),
        ({"depth": {**LENS, "width_px": 10**9}}, "picture size"),
        ({"translation": [0, 0, 0]}, "unknown field"),
    ],
)
def test_an_impossible_calibration_is_refused(change, message):
    calibration = {"colour": LENS, "depth": LENS, **change}
    table = {"driver": "v4l2", "colour_device": "a", "depth_device": "b"}
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert({**table, "calibration": calibration}, FaceSensorSettings)
