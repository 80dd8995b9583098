import numpy as np
import pytest

from edge.gait.camera.harmonics import fit_oscillation, oscillation


@pytest.mark.parametrize("seed", range(5))
def test_uneven_samples_with_holes_give_back_the_oscillation(seed):
    rng = np.random.default_rng(seed)
    phase_rad = rng.uniform(0, 30, 60)
    mean = rng.uniform(size=(4, 3))
    phasors = rng.normal(size=(4, 3)) + 1j * rng.normal(size=(4, 3))
    seen = rng.uniform(size=(60, 4, 3)) > 0.3
    values = np.where(seen, mean + oscillation(phase_rad, phasors), 99.0)
    found_mean, found_phasors = fit_oscillation(phase_rad, values, seen.astype(float))
    assert found_mean == pytest.approx(mean, abs=0.02)
    assert found_phasors == pytest.approx(phasors, rel=0.02)
