"""Feature mode decomposition (Miao, Zhang, Li, Lin and Zhang, 2022).

A bank of FIR filters is bent, step by step, towards the most periodic impacts. The delay matrix of the
published algorithm is never built: its products are correlations, and its Gram matrix follows from one
autocorrelation and is factored once a round.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.dsp.spectra import envelope
from brinell.errors import InputError, SignalError

MAX_BANDS = 32
MIN_FILTER, MAX_FILTER = 4, 1024
STEPS = 20
_LATER_STEPS = 2
# The authors' code adds this to the lag of the autocorrelation's peak. It is kept so that results compare.
_PERIOD_OFFSET = 2


@dataclass(frozen=True)
class FeatureModes:
    modes: np.ndarray
    """``(modes, samples)``."""
    filters: np.ndarray
    """``(modes, filter_length)``, of the last round. Each round filters the output of the round before."""
    periods: np.ndarray
    """Of each mode's impacts, in samples."""

    def most_impulsive(self) -> np.ndarray:
        """The mode of highest kurtosis."""
        power = (self.modes - self.modes.mean(axis=1, keepdims=True)) ** 2
        return self.modes[((power**2).mean(axis=1) / power.mean(axis=1) ** 2).argmax()]


def fmd(x: ArrayLike, modes: int = 5, bands: int = 8, filter_length: int = 178) -> FeatureModes:
    """Split one channel into ``modes`` impulsive modes, starting from ``bands`` band-pass filters."""
    check_count("bands", bands, 1, MAX_BANDS)
    check_count("modes", modes, 1, bands)
    check_count("filter_length", filter_length, MIN_FILTER, MAX_FILTER)
    signal = as_signal(x, min_samples=2 * filter_length)
    if len(signal) != 1:
        raise InputError(f"fmd takes one channel, not {len(signal)}; call it for each")
    if not np.ptp(signal):
        raise SignalError("the signal is flat")
    size = np.abs(signal).max()
    outputs, filters = np.repeat(signal / size, bands, axis=0), _band_passes(bands, filter_length)
    periods = np.repeat(_periods(outputs[:1]), bands)
    steps = max(1, STEPS - _LATER_STEPS * (bands - modes))
    while True:
        outputs, filters, periods = _deconvolve(outputs, filters, periods, steps)
        if len(outputs) == modes:
            return FeatureModes(outputs * size, filters, periods)
        kept = np.arange(len(outputs)) != _redundant(outputs, periods)
        outputs, filters, periods, steps = outputs[kept], filters[kept], periods[kept], _LATER_STEPS


def _band_passes(bands: int, length: int) -> np.ndarray:
    """Hann-windowed ideal filters that tile the spectrum."""
    edges = np.linspace(0, 1, bands + 1)[:, None]
    filters = np.diff(edges * np.sinc(edges * (np.arange(length) - (length - 1) / 2)), axis=0)
    filters *= np.hanning(length)
    return filters / np.linalg.norm(filters, axis=1, keepdims=True)


def _deconvolve(
    inputs: np.ndarray, filters: np.ndarray, periods: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One round of maximum correlated kurtosis deconvolution, with the period taken afresh at each step."""
    factors = _gram_factors(inputs, filters.shape[1])
    for _ in range(steps - 1):
        outputs = _convolve(inputs, filters)
        filters = _update(inputs, outputs, periods, factors)
        periods = _periods(outputs)
    outputs = _convolve(inputs, filters)
    return outputs, filters, _periods(outputs)


def _periods(signals: np.ndarray) -> np.ndarray:
    """The highest peak of the envelope's autocorrelation after its first zero crossing."""
    n = signals.shape[1]
    envelopes = envelope((signals / np.abs(signals).max(axis=1, keepdims=True)).astype(np.float32))
    size = fft.next_fast_len(2 * n - 1, real=True)
    lines = fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), size)
    correlation = fft.irfft(lines * lines.conj(), size, overwrite_x=True)[:, :n]
    crossings = (correlation <= 0).argmax(axis=1)
    lags = [first + row[first:].argmax() for row, first in zip(correlation, crossings, strict=True)]
    return np.minimum(np.array(lags) + _PERIOD_OFFSET, n // 2 - 1)


def _redundant(outputs: np.ndarray, periods: np.ndarray) -> int:
    """Of the two most correlated modes, the one with the lower correlated kurtosis."""
    unit = outputs - outputs.mean(axis=1, keepdims=True)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    pair = divmod(int(np.abs(np.triu(unit @ unit.T, 1)).argmax()), len(unit))
    return min(pair, key=lambda k: np.sum((unit[k, periods[k] :] * unit[k, : -periods[k]]) ** 2))


@jit
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@jit
def _convolve(inputs: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Causal. Four taps to a pass, because storing each partial sum would cost more than the products."""
    n, length = inputs.shape[1], filters.shape[1]
    outputs = np.zeros(inputs.shape)
    padded, taps = np.zeros(length + 3 + n), np.zeros(length + 3)
    for k in range(len(inputs)):
        padded[length + 3 :], taps[:length], y = inputs[k], filters[k], outputs[k]
        for lag in range(0, length, 4):
            x = padded[length - lag :]
            a, b, c, d = taps[lag], taps[lag + 1], taps[lag + 2], taps[lag + 3]
            for t in range(n):
                y[t] += a * x[t + 3] + b * x[t + 2] + c * x[t + 1] + d * x[t]
    return outputs


@jit
def _gram_factors(inputs: np.ndarray, length: int) -> np.ndarray:
    """Cholesky factors of the delay matrices' Gram matrices, which filtered inputs leave nearly singular."""
    n = inputs.shape[1]
    factors = np.zeros((len(inputs), length, length))
    for k in range(len(inputs)):
        x, factor = inputs[k], factors[k]
        for lag in range(length):
            factor[lag, 0] = _dot(x[lag:], x)
        for i in range(1, length):  # Each further delay pushes one sample off the end.
            for j in range(1, i + 1):
                factor[i, j] = factor[i - 1, j - 1] - x[n - i] * x[n - j]
        ridge = 1e-13 * factor[0, 0]
        for i in range(length):
            for j in range(i):
                factor[i, j] = (factor[i, j] - _dot(factor[i, :j], factor[j])) / factor[j, j]
            factor[i, i] = math.sqrt(max(factor[i, i] - _dot(factor[i, :i], factor[i]), 0.0) + ridge)
    return factors


@jit
def _update(inputs: np.ndarray, outputs: np.ndarray, periods: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The fixed-point step: solve ``Gram f = X g``, where g is the gradient of sum (y[t] y[t - T])^2."""
    n, length = inputs.shape[1], factors.shape[1]
    filters = np.empty((len(inputs), length))
    for k in range(len(inputs)):
        f, factor, gradient = filters[k], factors[k], np.zeros(n)
        earlier, later, shifted = outputs[k], outputs[k, periods[k] :], gradient[periods[k] :]
        for t in range(len(later)):
            gradient[t] = earlier[t] * later[t] ** 2
        for t in range(len(later)):
            shifted[t] += later[t] * earlier[t] ** 2
        for i in range(length):
            f[i] = (_dot(gradient[i:], inputs[k]) - _dot(f[:i], factor[i])) / factor[i, i]
        for i in range(length - 1, -1, -1):
            f[i] /= factor[i, i]
            solved = f[i]
            for j in range(i):
                f[j] -= solved * factor[i, j]
        norm = math.sqrt(_dot(f, f))
        if norm > 0:
            f /= norm
        else:  # No two impacts lie a period apart: pass the input through.
            f[0] = 1
    return filters
