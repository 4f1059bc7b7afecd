"""Multivariate variational mode decomposition (Rehman and Aftab, 2019).

The result is that of the authors' algorithm, reached with far less work:

* The FFT of the mirrored signal is a DCT-II up to a phase, so all arithmetic is real.
* Each mode is the input times a gain curve that all channels share, so the sweeps need only
  those curves and the power summed over channels.
* The curves are smooth, so the sweeps can run on a few hundred pooled bins.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.dsp.spectra import transform_rows
from brinell.errors import InputError, SignalError

MAX_MODES = 64
MAX_SWEEPS = 499
# Relative to the signal's power. The authors' absolute rule makes the result depend on the unit.
TOLERANCE = 1e-10
# Keeps products of tiny powers and gains out of the slow subnormal range of float32.
_POWER_FLOOR = 1e-18


@dataclass(frozen=True)
class Decomposition:
    modes: np.ndarray
    """``(modes, channels, samples)``, float32."""
    frequencies: np.ndarray
    """Centre of each mode, in cycles per sample."""
    sweeps: int


@dataclass(frozen=True)
class FilterBank:
    """A decomposition before its modes are built: mode ``k`` is the inverse DCT of ``gains[k] * spectrum``."""

    spectrum: np.ndarray
    gains: np.ndarray
    frequencies: np.ndarray
    sweeps: int

    def modes(self) -> np.ndarray:
        return fft.idct(self.gains[:, None, :] * self.spectrum, overwrite_x=True)


def mvmd(
    x: ArrayLike, modes: int = 7, alpha: float = 2000, tau: float = 0, *, start: ArrayLike | None = None
) -> Decomposition:
    """Split ``x`` ``(channels, samples)`` into narrow-band modes whose centres all channels share.

    ``alpha`` narrows the modes: the filter is ``1 / (1 + alpha (f - centre)^2)``, ``f`` in cycles per sample.
    ``tau > 0`` forces the modes to sum to ``x``; 0 lets them leave noise out.
    ``start`` gives the first centres, which are otherwise spread evenly from 0.
    """
    signal = as_signal(x, min_samples=2)
    check_count("modes", modes, 1, MAX_MODES)
    if not 0 < alpha <= 1e9:
        raise InputError(f"alpha must be above 0 and at most 1e9, not {alpha}")
    if not 0 <= tau < 4:
        raise InputError(f"tau must be at least 0 and below 4, where the sweeps diverge, not {tau}")
    centres = even_centres(modes) if start is None else np.array(start, dtype=np.float64)
    if centres.shape != (modes,) or not ((centres >= 0) & (centres <= 0.5)).all():
        raise InputError(f"start must hold {modes} frequencies from 0 to 0.5 cycles per sample")
    bank = fit_filter_bank(signal, centres, alpha, tau)
    return Decomposition(bank.modes(), bank.frequencies, bank.sweeps)


def even_centres(modes: int) -> np.ndarray:
    return np.arange(modes) * (0.5 / modes)


def fit_filter_bank(signal: np.ndarray, start: np.ndarray, alpha: float, tau: float) -> FilterBank:
    """Run the sweeps on a signal that has been checked already."""
    rows = transform_rows(*signal.shape)
    rows[: len(signal)] = signal
    spectrum = fft.dct(rows, overwrite_x=True)[: len(signal)]
    gains, centres, sweeps = _solve(spectrum, start, float(alpha), float(tau))
    if sweeps == 0:
        raise SignalError("the signal is all zeros, or too large for single precision")
    return FilterBank(spectrum, gains, centres, sweeps)


@jit
def _solve(spectrum: np.ndarray, start: np.ndarray, alpha: float, tau: float) -> tuple[np.ndarray, np.ndarray, int]:
    channels, n = spectrum.shape
    exact_power = np.zeros(n)
    for c in range(channels):
        for i in range(n):
            exact_power[i] += np.float64(spectrum[c, i]) ** 2
    total = exact_power.sum()
    if not 0 < total < np.inf:
        return np.zeros((0, 0), np.float32), start, 0
    power = np.empty(n, np.float32)
    grid = np.empty(n, np.float32)
    for i in range(n):
        power[i] = exact_power[i] / total + _POWER_FLOOR
        grid[i] = i * (0.5 / n)

    width = n // max(512, int(10 * math.sqrt(alpha)))
    if tau == 0 and width > 1:
        pooled_power, pooled_grid = _pool(power, grid, width)
        _, centres, sweeps = _sweep(pooled_power, pooled_grid, start, alpha, tau)
        if sweeps < MAX_SWEEPS:  # The closed form holds only at convergence.
            return _converged_gains(grid, centres, alpha), centres, sweeps
    return _sweep(power, grid, start, alpha, tau)


@jit
def _pool(power: np.ndarray, grid: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Sum the power of each ``width`` bins and place it at its centroid."""
    bins = -(-len(power) // width)
    pooled = np.empty(bins, np.float32)
    centroids = np.empty(bins, np.float32)
    for b in range(bins):
        mass = moment = np.float32(0)
        for i in range(np.uint64(b * width), np.uint64(min((b + 1) * width, len(power)))):
            mass += power[i]
            moment += power[i] * grid[i]
        pooled[b] = mass
        centroids[b] = moment / mass
    return pooled, centroids


@jit
def _sweep(
    power: np.ndarray, grid: np.ndarray, start: np.ndarray, alpha: float, tau: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """ADMM on the gain curves. ``power`` sums to 1; ``rest`` is 1 - sum of gains - multiplier / 2."""
    n = len(power)
    centres = start.copy()
    gains = np.zeros((len(centres), n), np.float32)
    rest = np.ones(n, np.float32)
    half_multiplier = np.zeros(n, np.float32)
    one, narrowness = np.float32(1), np.float32(alpha)
    sweeps = 0
    while sweeps < MAX_SWEEPS:
        sweeps += 1
        change = np.float32(0)
        for k in range(len(centres)):
            centre = np.float32(centres[k])
            mass = moment = np.float32(0)
            for i in range(n):
                offset = grid[i] - centre
                target = rest[i] + gains[k, i]
                gain = target / (one + narrowness * offset * offset)
                step = gain - gains[k, i]
                gains[k, i] = gain
                rest[i] = target - gain
                change += step * step * power[i]
                energy = gain * gain * power[i]
                mass += energy
                moment += energy * offset
            if mass > 0:
                centres[k] = centre + moment / mass
        if tau > 0:
            for i in range(n):
                ascent = np.float32(-0.5 * tau) * (rest[i] + half_multiplier[i])
                half_multiplier[i] += ascent
                rest[i] -= ascent
        if change < TOLERANCE:
            break
    return gains, centres, sweeps


@jit
def _converged_gains(grid: np.ndarray, centres: np.ndarray, alpha: float) -> np.ndarray:
    """The fixed point for tau = 0: ``w / (1 + sum w)`` with ``w = 1 / (alpha (f - centre)^2)``."""
    n = len(grid)
    gains = np.empty((len(centres), n), np.float32)
    total = np.ones(n, np.float32)
    for k in range(len(centres)):
        centre = np.float32(centres[k])
        for i in range(n):
            offset = grid[i] - centre
            gains[k, i] = np.float32(1) / (np.float32(alpha) * offset * offset + np.float32(1e-12))
            total[i] += gains[k, i]
    for k in range(len(centres)):
        for i in range(n):
            gains[k, i] /= total[i]
    return gains
