"""Plain measures of a signal: moments and extremes."""

from typing import NamedTuple

import numpy as np

from brinell.dsp.jit import jit


class Moments(NamedTuple):
    """One value for each channel. All but the mean are taken about the mean."""

    mean: np.ndarray
    rms: np.ndarray
    peak: np.ndarray
    kurtosis: np.ndarray
    """3 for Gaussian noise."""
    counts: np.ndarray
    """The range in steps of the converter."""
    step: np.ndarray
    """The converter's, judged by the smallest step between two samples."""
    at_limits: np.ndarray
    """Samples that repeat the highest or the lowest value."""
    repeats: np.ndarray
    """The longest run of one value."""


def moments(signal: np.ndarray) -> Moments:
    """For a floating-point ``(channels, samples)`` array. A sample that is not finite leaves the mean not finite."""
    return Moments(*_moments(signal, signal.min(axis=1), signal.max(axis=1)))


@jit
def _moments(signal: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
    channels, n = signal.shape
    table = np.zeros((8, channels))
    for c in range(channels):
        x, low, high = signal[c], np.float64(lowest[c]), np.float64(highest[c])
        swing = high - low
        if swing == 0:
            table[0, c], table[7, c] = low, n
            continue
        mean = second = fourth = 0.0
        at_limits = -2
        for t in range(n):
            mean += np.float64(x[t])
            at_limits += (x[t] == low) | (x[t] == high)
        mean /= n
        for t in range(n):
            square = ((x[t] - mean) / swing) ** 2
            second += square
            fourth += square * square
        smallest, run, longest = swing, 1, 1
        for t in range(1, n):
            step = abs(np.float64(x[t]) - x[t - 1])
            if step < smallest and step:
                smallest = step
            run = 1 if step else run + 1
            longest = max(longest, run)
        rms, peak = swing * np.sqrt(second / n), max(high - mean, mean - low)
        kurtosis = n * fourth / second**2
        table[:, c] = (mean, rms, peak, kurtosis, swing / smallest, smallest, float(at_limits), float(longest))
    return table


@jit
def standardised(signal: np.ndarray, mean: np.ndarray, rms: np.ndarray) -> np.ndarray:
    standard = np.empty(signal.shape, np.float32)
    for c in range(len(signal)):
        centre, scale = mean[c], 1 / rms[c]
        for t in range(signal.shape[1]):
            standard[c, t] = (signal[c, t] - centre) * scale
    return standard


@jit
def variance_of_means(signal: np.ndarray, block: int) -> np.ndarray:
    """For each channel, of the means of its whole blocks."""
    means, variances = np.empty(signal.shape[1] // block), np.empty(len(signal))
    for c in range(len(signal)):
        for b in range(len(means)):
            total, values = np.float32(0), signal[c, b * block :]
            for t in range(block):
                total += values[t]
            means[b] = total / block
        variances[c] = means.var()
    return variances
