"""The phase-locked loops in NumPy: the kernel's peer in the benchmark and its twin in the tests.

It works in place on float32 arrays, and allocates nothing in a step.
"""

import math

import numpy as np
from numpy import add, divide, multiply, subtract
from numpy.typing import NDArray

Plane = NDArray[np.float32]

_PHASOR_CYCLES, _MEAN_CYCLES, _SAMPLE_CYCLES = 0.5, 1.0, 0.4
_BAND = 0.25
_QUIET_POWER = 1e-3


class NumpyLoops:
    def __init__(self, first_patch: Plane, frequency_hz: float) -> None:
        self._seed_hz = frequency_hz
        self._reference_rad = self._slip_rad = self._averaged_s = 0.0
        self._mean = first_patch.copy()
        self._planes = list(np.zeros((10, *first_patch.shape), np.float32))

    def step(self, patch: Plane, dt_s: float) -> None:
        real, imag, detune, sum_real, sum_imag, seed_re, seed_im, a, b, c = self._planes
        phasor_per_s, mean_per_s = 2 * self._seed_hz / _PHASOR_CYCLES, self._seed_hz / _MEAN_CYCLES
        weight_s = min(dt_s, _SAMPLE_CYCLES / self._seed_hz)
        gain_s = weight_s / (1 + (phasor_per_s + mean_per_s) * weight_s / 2)
        turn_rad = math.tau * self._seed_hz * dt_s
        self._reference_rad += turn_rad
        self._averaged_s += weight_s

        _turn(real, imag, math.cos(turn_rad), math.sin(turn_rad), seed_re, seed_im, c)
        tangent = multiply(detune, detune, out=a)
        tangent *= (dt_s / 2) ** 3 / 3
        tangent += dt_s / 2
        tangent *= detune
        scale = divide(2, add(multiply(tangent, tangent, out=b), 1, out=b), out=b)
        extra_sin, extra_cos = multiply(tangent, scale, out=a), subtract(scale, 1, out=b)
        _turn(seed_re, seed_im, extra_cos, extra_sin, real, imag, c)

        error = subtract(subtract(patch, self._mean, out=a), real, out=a)
        self._mean += multiply(error, mean_per_s * gain_s, out=c)
        real += multiply(error, phasor_per_s * gain_s, out=c)
        power = multiply(multiply(error, error, out=b), 4, out=b)
        power += multiply(real, real, out=c)
        power += multiply(imag, imag, out=c)
        power += _QUIET_POWER
        pull = divide(multiply(error, imag, out=c), power, out=c)
        detune -= multiply(pull, phasor_per_s**2 / 4 * gain_s, out=c)
        band_rad_s = math.tau * self._seed_hz * _BAND
        np.clip(detune, -band_rad_s, band_rad_s, out=detune)

        cos, sin = math.cos(self._reference_rad), math.sin(self._reference_rad)
        _turn(real, imag, weight_s * cos, -weight_s * sin, a, b, c)
        sum_real += a
        sum_imag += b
        along = np.vdot(real, seed_re) + np.vdot(imag, seed_im)
        ahead = np.vdot(imag, seed_re) - np.vdot(real, seed_im)
        self._slip_rad += math.atan2(ahead, along + _QUIET_POWER)

    def phasors(self) -> NDArray[np.complex64]:
        sum_real, sum_imag = self._planes[3:5]
        return np.asarray((sum_real + 1j * sum_imag) / self._averaged_s, np.complex64)

    def phase(self) -> float:
        return self._reference_rad + self._slip_rad


def _turn(
    real: Plane,
    imag: Plane,
    cos: Plane | float,
    sin: Plane | float,
    out_real: Plane,
    out_imag: Plane,
    spare: Plane,
) -> None:
    subtract(multiply(real, cos, out=out_real), multiply(imag, sin, out=spare), out=out_real)
    add(multiply(real, sin, out=out_imag), multiply(imag, cos, out=spare), out=out_imag)
