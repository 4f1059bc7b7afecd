"""Multivariate variational mode decomposition (Rehman and Aftab, 2019).

The result is that of the authors' algorithm, reached with far less work:

* The FFT of the mirrored signal is a DCT-II up to a phase, so all arithmetic is real.
* Each mode is the input times a gain curve that all channels share, so the sweeps need only
  those curves and the power summed over channels.
* The curves are smooth, so the sweeps can run on 160 points that stand for all bins.
* Most sweeps only repeat the step before them, a little smaller, so a run of them is taken in one leap.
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
# Pools come in groups of this many, so that vector loops over their points leave no remainder.
_POOL_GROUP = 16
_MIN_POOLS = 80
# The widest pool then spans about half of a filter's half-width, which is 1 / sqrt(alpha).
_POOLS_PER_ROOT_ALPHA = 1.75
# A second run has this many times the pools.
_FINER = 4
# Pools are made of whole cells of this many bins, which fill a vector.
_CELL = 4
# With fewer bins than this for each pool, sweeps on all bins are cheap enough.
_MIN_BINS_PER_POOL = 8
# How far one leap may stray from the sweeps that it stands for, as a share of the signal's RMS.
_LEAP_ERROR = 3e-4
_LONGEST_LEAP = 100
# A leap also enlarges what would have died away. That takes two sweeps to fade, and two more show the new trend.
_SWEEPS_BETWEEN_LEAPS = 4
# Steps that grow are leaving a saddle, where an error decides which way they go. They may grow this much in a leap.
_LEAP_GROWTH = 0.3


@dataclass(frozen=True)
class Decomposition:
    modes: np.ndarray
    """``(modes, channels, samples)``, float32."""
    frequencies: np.ndarray
    """Centre of each mode, in cycles per sample."""
    sweeps: int
    """Those that a leap stood for count too."""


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
    return fit_to_spectrum(fft.dct(rows, overwrite_x=True)[: len(signal)], start, alpha, tau, thorough=True)


def fit_to_spectrum(spectrum: np.ndarray, start: np.ndarray, alpha: float, tau: float, *, thorough: bool) -> FilterBank:
    """The same, given the signal's float32 DCT.

    Where the sweeps run out, pools and leaps can shift a tenth of a mode to another that shares its tone. ``thorough``
    then repeats them on finer pools and with no leaps, which takes far longer.
    """
    gains, centres, sweeps = _solve(spectrum, start, float(alpha), float(tau), False)
    if thorough and tau == 0 and sweeps == MAX_SWEEPS:
        gains, centres, sweeps = _solve(spectrum, start, float(alpha), 0.0, True)
    if sweeps == 0:
        raise SignalError("the signal is all zeros, or too large for single precision")
    return FilterBank(spectrum, gains, centres, sweeps)


@jit
def _solve(
    spectrum: np.ndarray, start: np.ndarray, alpha: float, tau: float, finely: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    n = spectrum.shape[1]
    power, total = _power_shares(spectrum)
    if not 0 < total < np.inf:
        return np.empty((0, 0), np.float32), start, 0
    bins = np.empty(n, np.float32)
    for i in range(n):
        bins[i] = np.int32(i) * (0.5 / n)
    pools = max(_MIN_POOLS, _POOL_GROUP * math.ceil(_POOLS_PER_ROOT_ALPHA * math.sqrt(alpha) / _POOL_GROUP))
    pools *= _FINER if finely else 1
    is_pooled = tau == 0 and n >= _MIN_BINS_PER_POOL * pools
    if is_pooled:
        amplitudes, points = _pool(power, _pool_edges(power, pools))
    else:
        amplitudes, points = np.empty(n, np.float32), bins
        for i in range(n):
            amplitudes[i] = math.sqrt(power[i])
    at_points, centres, sweeps = _sweep(amplitudes, points, start, alpha, tau, tau == 0 and not finely)
    if not is_pooled:
        return at_points, centres, sweeps
    # Sweeps run out when two modes share a tone. The gains then lag behind their centres, by what the points show,
    # and have no finer detail than so many sweeps resolve.
    lags = finely or sweeps == MAX_SWEEPS
    blur = 1 / MAX_SWEEPS if lags else 1e-12
    gains = _settled_gains(bins, centres, alpha, blur)
    if lags:
        _add_lag(gains, points, at_points, _settled_gains(points, centres, alpha, blur))
    return gains, centres, sweeps


@jit
def _power_shares(spectrum: np.ndarray) -> tuple[np.ndarray, float]:
    """Each bin's share of the power of all channels, and that power."""
    channels, n = spectrum.shape
    power, total = np.zeros(n), 0.0
    for c in range(channels):
        for i in range(n):
            square = np.float64(spectrum[c, i]) ** 2
            power[i] += square
            total += square
    for i in range(n):
        power[i] = power[i] / total + _POWER_FLOOR
    return power, total


@jit
def _pool_edges(power: np.ndarray, pools: int) -> np.ndarray:
    """Half of the pools go by width and half by amplitude, as modes that share a tone differ in fine detail there."""
    cells = len(power) // _CELL
    amplitudes, total = np.empty(cells, np.float32), np.float32(0)
    for i in range(cells):
        mass = 0.0
        for j in range(_CELL):
            mass += power[_CELL * i + j]
        amplitudes[i] = np.sqrt(np.float32(mass))
        total += amplitudes[i]
    edges = np.empty(pools + 1, np.int64)
    by_amplitude, by_width = 0.5 * pools / total, 0.5 * pools / cells
    pool, due = 1, 0.0
    for i in range(1, cells):  # With no branch, as one could not be predicted.
        due += amplitudes[i - 1] * by_amplitude + by_width
        edges[pool] = _CELL * i
        pool += (pool < pools) & ((due >= pool) | (cells - i == pools - pool))
    edges[0], edges[pools] = 0, len(power)
    return edges


@jit
def _pool(power: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Amplitudes and frequencies of two points for each run of bins, which keep its moments up to the third.

    This is Gaussian quadrature with the power as its weight: exact for any curve that is cubic within a pool.
    """
    n, pools = len(power), len(edges) - 1
    amplitudes = np.empty(2 * pools, np.float32)
    grid = np.empty(2 * pools, np.float32)
    for p in range(pools):
        bins = power[edges[p] : edges[p + 1]]
        mass = mean = second = third = 0.0
        for i in range(len(bins)):
            mass += bins[i]
            mean += bins[i] * np.int32(i)
        mean /= mass
        for i in range(len(bins)):
            offset = np.int32(i) - mean
            second += bins[i] * offset * offset
            third += bins[i] * offset * offset * offset
        lean = third / (2 * second)
        reach = math.sqrt(lean * lean + second / mass)
        for side in range(2):
            sign = 2 * side - 1
            amplitudes[2 * p + side] = math.sqrt(abs(mass * (reach - sign * lean) / (2 * reach)) + _POWER_FLOOR)
            grid[2 * p + side] = (edges[p] + mean + lean + sign * reach) * (0.5 / n)
    return amplitudes, grid


@jit
def _sweep(
    amplitudes: np.ndarray, grid: np.ndarray, start: np.ndarray, alpha: float, tau: float, may_leap: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """ADMM on one real spectrum whose power sums to 1. Returns the gains, the centres and the number of sweeps.

    ``rest`` is the spectrum less its modes and half the multiplier.
    """
    n, count = len(amplitudes), len(start)
    root = math.sqrt(alpha)  # Frequencies are held in half-widths of the filter, which saves a product.
    places, rest, half_multiplier = np.empty(n, np.float32), np.empty(n, np.float32), np.zeros(n, np.float32)
    for i in range(n):
        places[i], rest[i] = grid[i] * root, amplitudes[i]
    centres, drifts = np.empty(count), np.empty(count)
    for k in range(count):
        centres[k] = start[k] * root
    modes, steps = np.zeros((count, n), np.float32), np.zeros((count, n), np.float32)
    sweeps, landed, change = 0, 0, np.float32(0)
    while sweeps < MAX_SWEEPS:
        sweeps += 1
        last_change, change, overlap = change, np.float32(0), np.float32(0)
        for k in range(count):
            centre = np.float32(centres[k])
            mass = moment = np.float32(0)
            for i in range(n):
                offset = places[i] - centre
                before = modes[k, i]
                target = rest[i] + before
                mode = target / (np.float32(1) + offset * offset)
                modes[k, i] = mode
                rest[i] = target - mode
                step = mode - before
                change += step * step
                overlap += step * steps[k, i]
                steps[k, i] = step
                energy = mode * mode
                mass += energy
                moment += energy * offset
            moved = np.float64(centre) + (moment / mass if mass > 0 else 0)
            centres[k], drifts[k] = moved, moved - centres[k]
        if tau > 0:
            for i in range(n):
                ascent = np.float32(-0.5 * tau) * (rest[i] + half_multiplier[i])
                half_multiplier[i] += ascent
                rest[i] -= ascent
        if change < TOLERANCE:
            break
        if may_leap and sweeps - landed >= _SWEEPS_BETWEEN_LEAPS:
            skipped, stride = _leap(last_change, overlap, change, MAX_SWEEPS - 1 - sweeps)
            if skipped:
                for k in range(count):
                    centres[k] += stride * drifts[k]
                    for i in range(n):
                        step = np.float32(stride) * steps[k, i]
                        modes[k, i] += step
                        rest[i] -= step
                landed = sweeps = sweeps + skipped
    for k in range(count):
        centres[k] /= root
        for i in range(n):
            modes[k, i] /= amplitudes[i]
    return modes, centres, sweeps


@jit
def _leap(last_change: np.float32, overlap: np.float32, change: np.float32, room: int) -> tuple[int, float]:
    """How many sweeps can be skipped, and the multiple of the latest step that they add up to.

    The arguments are the inner products of the last two steps. If each step is ``ratio`` times the one before but
    for a ``bend``, the next j form a geometric series that is off by about ``bend * j^2 / 2``.
    """
    ratio = np.float64(overlap) / last_change
    bend = math.sqrt(max(float(change - ratio * overlap), 2e-7 * float(change)))  # Single precision cannot show less.
    reach = min(math.sqrt(2 * _LEAP_ERROR / bend), _LONGEST_LEAP, room)
    if ratio > 1:
        reach = min(reach, _LEAP_GROWTH / (ratio - 1))
    if reach < 2:
        return 0, 0.0
    stride = 0.0
    for _ in range(int(reach)):
        stride = (stride + 1) * ratio
    return int(reach), stride


@jit
def _settled_gains(grid: np.ndarray, centres: np.ndarray, alpha: float, blur: float) -> np.ndarray:
    """The fixed point for tau = 0: ``w / (1 + sum w)`` with ``w = 1 / (alpha (f - centre)^2 + blur)``."""
    n = len(grid)
    gains = np.empty((len(centres), n), np.float32)
    total = np.zeros(n, np.float32)
    for k in range(len(centres)):
        centre = np.float32(centres[k])
        for i in range(n):
            offset = grid[i] - centre
            weight = np.float32(1) / (np.float32(alpha) * offset * offset + np.float32(blur))
            gains[k, i] = weight
            total[i] += weight
    for i in range(n):
        total[i] = np.float32(1) / (np.float32(1) + total[i])
    for k in range(len(centres)):
        for i in range(n):
            gains[k, i] *= total[i]
    return gains


@jit
def _add_lag(curves: np.ndarray, points: np.ndarray, found: np.ndarray, settled: np.ndarray) -> None:
    """Add ``found - settled`` to curves over all bins: straight between the points, and level beyond them."""
    n, first = curves.shape[1], 0
    for after in range(len(points) + 1):
        left, right = max(after - 1, 0), min(after, len(points) - 1)
        stop = n if after == len(points) else max(first, min(math.ceil(points[right] * 2.0 * n), n))
        origin, gap = np.float32(points[left] * 2.0 * n - first), (points[right] - points[left]) * 2.0 * n
        for k in range(len(curves)):
            level = found[k, left] - settled[k, left]
            slope = np.float32((found[k, right] - settled[k, right] - level) / gap if gap > 0 else 0)
            for i in range(np.uint64(stop - first)):
                curves[k, np.uint64(first) + i] += level + slope * (np.float32(np.int32(i)) - origin)
        first = stop
