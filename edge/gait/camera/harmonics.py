"""Fits a mean and one oscillation to samples taken at any times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Phasors = NDArray[np.complexfloating[Any, Any]]

_RIDGE = 0.1  # in samples; tames a fit whose samples bunch at one phase


def fit_oscillation(
    phase_rad: Floats, values: Floats, weights: Floats | None = None
) -> tuple[Floats, Phasors]:
    """Least squares for `values = mean + Re(phasor * exp(i phase))`; samples run down axis 0."""
    waves = np.column_stack([np.ones_like(phase_rad), np.cos(phase_rad), -np.sin(phase_rad)])
    flat = values.reshape(len(values), -1)
    flat_weights = np.ones((len(values), 1)) if weights is None else weights.reshape(flat.shape)
    products = (waves[:, :, None] * waves[:, None]).reshape(len(waves), -1)
    normal = (flat_weights.T @ products).reshape(-1, 3, 3) + np.diag([1e-6, _RIDGE, _RIDGE])
    moments = (flat * flat_weights).T @ waves
    mean, real, imaginary = np.linalg.solve(normal, moments[..., None]).T.reshape(
        3, *values.shape[1:]
    )
    return mean, real + 1j * imaginary


def oscillation(phase_rad: Floats, phasors: Phasors) -> Floats:
    """The values that phasors take at each phase."""
    return np.asarray(np.multiply.outer(np.exp(1j * phase_rad), phasors).real)
