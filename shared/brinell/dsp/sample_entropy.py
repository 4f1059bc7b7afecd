"""Multiscale sample entropy (Richman and Moorman, 2000; Costa, Goldberger and Peng, 2002).

Templates are sorted by their first value, so each is compared only with the few that are close enough in it.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.errors import InputError

# Matches grow with the square of the length.
MAX_SAMPLES = 2**18


def sample_entropy(x: ArrayLike, m: int = 2, r: float = 0.15, scales: int = 20) -> np.ndarray:
    """``(scales,)`` for one channel, with a tolerance of ``r`` standard deviations of ``x`` at every scale.

    Where no templates match, the entropy is undefined; it is then the largest that the length could show.
    """
    check_count("m", m, 1, 16)
    check_count("scales", scales, 1, 100_000)
    if not 0 < r < math.inf:
        raise InputError(f"r must be above 0, not {r}")
    signal = as_signal(x, min_samples=scales * (m + 2))
    if len(signal) != 1 or signal.size > MAX_SAMPLES:
        raise InputError(f"sample_entropy takes one channel of up to {MAX_SAMPLES:,} samples")
    tolerance = r * signal.std()
    entropies = np.empty(scales)
    for scale in range(1, scales + 1):
        coarse = _block_means(signal[0], scale)
        entropies[scale - 1] = _entropy(coarse, np.argsort(coarse[:-m]), m, tolerance)
    return entropies


@jit
def _block_means(x: np.ndarray, scale: int) -> np.ndarray:
    means = np.zeros(len(x) // scale)
    for offset in range(scale):
        for block in range(len(means)):
            means[block] += x[block * scale + offset]
    return means / scale


@jit
def _entropy(x: np.ndarray, order: np.ndarray, m: int, tolerance: float) -> float:
    n = len(order)
    templates = np.empty((m + 1, n))
    for lag in range(m + 1):
        for i in range(n):
            templates[lag, i] = x[order[i] + lag]
    apart = np.empty(n)
    shorter = longer = stop = 0
    for i in range(n):
        while stop < n and templates[0, stop] - templates[0, i] <= tolerance:
            stop += 1
        near = stop - i - 1
        apart[:near] = 0
        for lag in range(1, m):
            own, others = templates[lag, i], templates[lag, i + 1 :]
            for j in range(near):
                apart[j] = max(apart[j], abs(others[j] - own))
        own, others = templates[m, i], templates[m, i + 1 :]
        for j in range(near):
            shorter += apart[j] <= tolerance
            longer += (apart[j] <= tolerance) & (abs(others[j] - own) <= tolerance)
    return math.log(shorter / longer if longer else n * (n - 1) / 2)
