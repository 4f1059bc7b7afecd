"""Multivariate multiscale dispersion entropy (Azami, Fernandez and Escudero, 2019: mvMDE).

A sample's class comes from comparing it with quantiles of the normal distribution, so no CDF is
evaluated. Each class is held as a bit set over time, and a pattern's count is a population count.
"""

import math
from functools import cache
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.errors import InputError, SignalError

MAX_PATTERN_COUNTS = 20_000_000


def mmde(x: ArrayLike, m: int = 2, classes: int = 5, delay: int = 1, scales: int = 20) -> np.ndarray:
    """Entropy of ``x`` ``(channels, samples)`` at scales 1 to ``scales``, each normalised to [0, 1]."""
    check_count("m", m, 1, 6)
    check_count("classes", classes, 2, 16)
    check_count("delay", delay, 1, 100_000)
    check_count("scales", scales, 1, 100_000)
    signal = as_signal(x, min_samples=scales * ((m - 1) * delay + 2))
    if math.comb(m * len(signal), m) * classes**m > MAX_PATTERN_COUNTS:
        raise InputError(f"m = {m} with {classes} classes has too many patterns to count; lower m")
    flat = np.flatnonzero(np.ptp(signal, axis=1) == 0)
    if len(flat):
        raise SignalError(f"channel {flat[0] + 1} is flat")
    return dispersion_entropies(signal, np.arange(1, scales + 1), m, classes, delay)[0]


def dispersion_entropies(signal: np.ndarray, scales: np.ndarray, m: int, classes: int, delay: int) -> np.ndarray:
    """``(1 + channels, scales)`` for a checked signal: MMDE, then each channel's own dispersion entropy."""
    return _entropies(signal, scales, _quantiles(classes), _subsets(len(signal), m), int(delay))


@cache
def _quantiles(classes: int) -> np.ndarray:
    return np.array([NormalDist().inv_cdf(k / classes) for k in range(1, classes)])


@cache
def _subsets(channels: int, m: int) -> np.ndarray:
    """Every ordered choice of m from the m delayed values of each channel, listed channel by channel."""
    return np.array(list(combinations(range(m * channels), m)))


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@jit
def _entropies(
    signal: np.ndarray, scales: np.ndarray, quantiles: np.ndarray, subsets: np.ndarray, delay: int
) -> np.ndarray:
    channels, n = signal.shape
    m, classes = subsets.shape[1], len(quantiles) + 1
    sums = _standardised_sums(signal)
    coarse = np.zeros(n + 64)
    result = np.empty((1 + channels, len(scales)))
    for column, scale in enumerate(scales):
        length = n // scale
        times = length - (m - 1) * delay
        sets = np.empty((channels * m, classes, (times + 63) // 64), np.uint64)
        for c in range(channels):
            step = np.uint64(scale)
            for t in range(np.uint64(length)):
                coarse[t] = sums[c, t * step + step] - sums[c, t * step]
            _fill_delayed(sets[c * m : (c + 1) * m], _classify(coarse, length, quantiles * scale), delay, times)
        counts = _count_patterns(sets, subsets)
        for row in range(1 + channels):
            result[row, column] = _normalised_entropy(counts[row])
    return result


@jit
def _standardised_sums(signal: np.ndarray) -> np.ndarray:
    """Prefix sums of each channel, standardised once: every scale reuses the mean and deviation of scale 1."""
    channels, n = signal.shape
    sums = np.empty((channels, n + 1))
    for c in range(channels):
        mean = variance = running = 0.0
        for t in range(n):
            mean += signal[c, t]
        mean /= n
        for t in range(n):
            variance += (signal[c, t] - mean) ** 2
        inverse_deviation = math.sqrt((n - 1) / variance)
        sums[c, 0] = 0
        for t in range(n):
            running += signal[c, t] - mean
            sums[c, t + 1] = running * inverse_deviation
    return sums


@jit
def _classify(values: np.ndarray, length: int, thresholds: np.ndarray) -> np.ndarray:
    """One bit set per class, with a spare word at the end. Bits past ``length`` mean nothing."""
    words = (length + 63) // 64
    sets = np.zeros((len(thresholds) + 1, words + 1), np.uint64)
    for w in range(words):
        first = np.uint64(64 * w)
        reached_previous = ~np.uint64(0)
        for k in range(len(thresholds)):
            reached = np.uint64(0)
            for bit in range(np.uint64(64)):
                reached |= np.uint64(values[first + bit] >= thresholds[k]) << bit
            sets[k, w] = reached_previous & ~reached
            reached_previous = reached
        sets[-1, w] = reached_previous
    return sets


@jit
def _fill_delayed(delayed: np.ndarray, sets: np.ndarray, delay: int, times: int) -> None:
    """Shift the class sets by each multiple of the delay, and cut them to ``times`` bits."""
    m, classes, words = delayed.shape
    last_bits = ~np.uint64(0) >> np.uint64(64 * words - times)
    for lag in range(m):
        skip, shift = np.uint64(lag * delay // 64), np.uint64(lag * delay % 64)
        for k in range(classes):
            for w in range(np.uint64(words)):
                carried = sets[k, w + skip + np.uint64(1)] << np.uint64(1) << (np.uint64(63) - shift)
                delayed[lag, k, w] = sets[k, w + skip] >> shift | carried
            delayed[lag, k, -1] &= last_bits


@jit
def _count_patterns(sets: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """Row 0 counts the patterns of all subsets; row 1 + c those of channel c's own delayed values."""
    positions, classes, words = sets.shape
    m = subsets.shape[1]
    counts = np.zeros((1 + positions // m, classes**m), np.uint64)
    head = np.empty(words, np.uint64)
    for s in range(len(subsets)):
        last = subsets[s, -1]
        own_channel = subsets[s, 0] // m == last // m
        for prefix in range(classes ** (m - 1)):
            head[:] = ~np.uint64(0)
            digits = prefix
            for j in range(m - 1):
                position, digit = subsets[s, j], digits % classes
                digits //= classes
                for w in range(words):
                    head[w] &= sets[position, digit, w]
            for k in range(classes):
                count = np.uint64(0)
                for w in range(words):
                    count += _popcount(head[w] & sets[last, k, w])  # type: ignore[call-arg]
                counts[0, prefix * classes + k] += count
                if own_channel:
                    counts[1 + last // m, prefix * classes + k] = count
    return counts


@jit
def _normalised_entropy(counts: np.ndarray) -> float:
    total = float(counts.sum())
    entropy = 0.0
    for count in counts:
        if count:
            entropy -= count / total * math.log(count / total)
    return min(entropy / math.log(len(counts)), 1.0)
