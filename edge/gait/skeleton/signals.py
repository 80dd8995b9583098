"""Statistics along time, the first axis, of values that may be missing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hal.skeleton.clip import Floats

RATE_HZ = 30.0  # of a repaired clip


def median(values: Floats) -> Floats:
    """As `np.nanmedian(values, axis=0)`, several times faster and silent where all are NaN."""
    ordered = np.sort(values, axis=0)  # NaN sorts last
    counts = np.isfinite(ordered).sum(axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, i, 0)[0] for i in ((counts - 1) // 2, counts // 2))
    return np.asarray((lower + upper) / 2)


def running_median(values: Floats, reach: int) -> Floats:
    """Over each frame and the `reach` frames to either side."""
    padding = np.full((reach, *values.shape[1:]), np.nan)
    windows = sliding_window_view(np.concatenate([padding, values, padding]), 2 * reach + 1, axis=0)
    return median(np.moveaxis(windows, -1, 0))


def local_sum(values: Floats, sigma_s: float) -> Floats:
    """Sums under a Gaussian window of unit area, at RATE_HZ. What is missing counts as zero."""
    reach = round(3 * sigma_s * RATE_HZ)
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (sigma_s * RATE_HZ)) ** 2)
    columns = np.nan_to_num(values).reshape(len(values), -1).T
    sums = [np.convolve(column, window / window.sum())[reach:-reach] for column in columns]
    return np.asarray(np.transpose(sums).reshape(values.shape))


def local_mean(values: Floats, sigma_s: float) -> Floats:
    """Of what is present nearby; zero where nothing is."""
    present = local_sum(np.isfinite(values) * 1.0, sigma_s)
    return np.asarray(local_sum(values, sigma_s) / present.clip(min=1e-9))
