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
from llvmlite import ir
from numba import types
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
    return dispersion_entropies(signal[None], np.arange(1, scales + 1), m, classes, delay)[0, 0]


def dispersion_entropies(
    windows: np.ndarray, scales: np.ndarray, m: int, classes: int, delay: int, *, each_channel: bool = False
) -> np.ndarray:
    """``(windows, rows, scales)`` for checked ``(windows, channels, samples)``.

    Row 0 is the MMDE. With ``each_channel``, the channels' own dispersion entropies follow.
    """
    count, channels, n = windows.shape
    result = np.empty((count, 1 + channels * each_channel, len(scales)))
    quantiles, leads, own_leads = _quantiles(classes), _leads(channels, m), _leads(1, m)
    for number in range(count):
        sets = _delay(_classify(windows[number], scales, quantiles), n, scales, int(m), int(delay))
        _fill_entropies(result[number, 0], sets, n, scales, leads, int(delay))
        for c in range(channels * each_channel):
            _fill_entropies(result[number, 1 + c], sets[c * m : (c + 1) * m], n, scales, own_leads, int(delay))
    return result


@cache
def _quantiles(classes: int) -> np.ndarray:
    return np.array([NormalDist().inv_cdf(k / classes) for k in range(1, classes)])


@cache
def _leads(channels: int, m: int) -> np.ndarray:
    """A pattern takes m, in order, of the m delayed values of each channel. Here is each choice of all but the last."""
    return np.array(list(combinations(range(m * channels - 1), m - 1)), np.int64)


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def _reached(_context: Any, values: Any, first: Any, threshold: Any) -> Any:
    """A byte whose bit ``i`` is ``values[first + i] >= threshold``, for contiguous floats.

    One vector comparison, which LLVM lowers for any processor. It does not find this in a loop, which takes 5x as long.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, index = ir.VectorType(arguments[2].type, 8), ir.IntType(32)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        loaded = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer()), align=4)
        single = builder.insert_element(vector(None), arguments[2], index(0))
        thresholds = builder.shuffle_vector(single, single, ir.VectorType(index, 8)(None))
        return builder.bitcast(builder.fcmp_ordered(">=", loaded, thresholds), ir.IntType(8))

    return types.uint8(values, types.uintp, values.dtype), generate


@jit
def _classify(signal: np.ndarray, scales: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """``(channels, classes, words)``: bit sets over time, in which each scale starts on a new word.

    Every scale reuses the mean and deviation of scale 1. Bits past the end of a scale mean nothing.
    """
    channels, n = signal.shape
    total = 0
    for scale in scales:
        total += _words(n // scale)
    sets = np.empty((channels, len(quantiles) + 1, 8 * total), np.uint8)
    sums, centred, summed = np.empty(n + 1), np.zeros(n + 8, signal.dtype), np.zeros(n // 2 + 8, signal.dtype)
    sums[0] = 0
    for c in range(channels):
        mean = variance = signal.dtype.type(0)
        for t in range(n):
            mean += signal[c, t]
        mean /= signal.dtype.type(n)
        for t in range(n):
            centred[t] = signal[c, t] - mean
            variance += centred[t] * centred[t]
        running = 0.0
        for t in range(n):
            running += centred[t]
            sums[t + 1] = running
        deviation, first = math.sqrt(variance / (n - 1)), 0
        for scale in scales:
            step, length = np.uint64(scale), n // scale
            coarse = centred if scale == 1 else summed
            if scale > 1:
                for t in range(np.uint64(length)):
                    summed[t] = sums[t * step + step] - sums[t * step]
            for k in range(len(quantiles)):
                threshold = quantiles[k] * scale * deviation
                for byte in range(np.uint64((length + 7) // 8)):
                    reached = _reached(coarse, byte * np.uint64(8), threshold)  # type: ignore[call-arg, var-annotated]
                    sets[c, k + 1, np.uint64(first) + byte] = reached
            first += 8 * _words(length)
        for byte in range(8 * total):
            sets[c, 0, byte] = 0xFF
        for k in range(len(quantiles)):  # So far, a set also holds the classes above it.
            for byte in range(8 * total):
                sets[c, k, byte] &= ~sets[c, k + 1, byte]
    return sets.view(np.uint64)


@jit
def _words(bits: int) -> int:
    return (bits + 63) // 64


@jit
def _delay(sets: np.ndarray, n: int, scales: np.ndarray, m: int, delay: int) -> np.ndarray:
    """``(channels * m, classes, words)``: the sets at each multiple of the delay, where a whole pattern fits."""
    channels, classes, words = sets.shape
    fits, first = np.zeros(words, np.uint64), 0
    for scale in scales:
        times = n // scale - (m - 1) * delay
        for w in range(_words(times)):
            fits[first + w] = ~np.uint64(0) >> np.uint64(max(64 * (w + 1) - times, 0))
        first += _words(n // scale)
    delayed = np.zeros((channels * m, classes, words), np.uint64)
    padded = np.zeros(words + 1, np.uint64)
    for c in range(channels):
        for k in range(classes):
            for w in range(words):
                padded[w] = sets[c, k, w]
            for lag in range(m):
                skip, shift, row = np.uint64(lag * delay // 64), np.uint64(lag * delay % 64), c * m + lag
                for w in range(np.uint64(words) - skip):
                    carried = padded[w + skip + np.uint64(1)] << np.uint64(1) << (np.uint64(63) - shift)
                    delayed[row, k, w] = (padded[w + skip] >> shift | carried) & fits[w]
    return delayed


@jit
def _fill_entropies(
    entropies: np.ndarray, sets: np.ndarray, n: int, scales: np.ndarray, leads: np.ndarray, delay: int
) -> None:
    """Count each pattern word by word, so that one long loop serves all scales, and then sum each scale's words."""
    positions, classes, words = sets.shape
    m = leads.shape[1] + 1
    head, counts = np.empty(words, np.uint64), np.zeros((classes, words), np.uint64)
    for column in range(len(scales)):
        entropies[column] = 0
    for prefix in range(classes ** (m - 1)):
        choices = 0
        for lead in range(len(leads)):
            for w in range(words):
                head[w] = ~np.uint64(0)
            digits, following = prefix, 0
            for j in range(m - 1):
                position, digit = leads[lead, j], digits % classes
                digits, following = digits // classes, position + 1
                for w in range(words):
                    head[w] &= sets[position, digit, w]
            for last in range(following, positions):
                choices += 1
                for k in range(classes):
                    for w in range(words):
                        counts[k, w] += _popcount(head[w] & sets[last, k, w])  # type: ignore[call-arg]
        first = 0
        for column, scale in enumerate(scales):
            length = n // scale
            for k in range(classes):
                count = np.uint64(0)
                for w in range(np.uint64(first), np.uint64(first + _words(length))):
                    count += counts[k, w]
                    counts[k, w] = 0
                if count:
                    share = count / (choices * (length - (m - 1) * delay))
                    entropies[column] -= share * math.log(share)
            first += _words(length)
    for column in range(len(scales)):
        entropies[column] = min(entropies[column] / (m * math.log(classes)), 1.0)
