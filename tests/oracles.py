"""Slow, obvious versions of the kernels. Tests compare against them, and benchmarks time them."""

from itertools import combinations

import numpy as np
from scipy.signal import firwin, hilbert, lfilter
from scipy.stats import norm


def mvmd(x, modes=7, alpha=2000, tau=0):
    """ADMM on the mirrored signal's one-sided spectrum, one mode at a time."""
    x = np.atleast_2d(x)
    n = x.shape[1]
    spectrum = np.fft.fft(np.pad(x, ((0, 0), (n // 2, n - n // 2)), "symmetric"))[:, :n]
    grid, centres = np.arange(n) / (2 * n), 0.5 * np.arange(modes) / modes
    u, multiplier = np.zeros((modes, *spectrum.shape), complex), np.zeros_like(spectrum)
    total, enough = np.zeros_like(spectrum), 1e-10 * np.sum(np.abs(spectrum) ** 2)
    for _ in range(499):
        before = u.copy()
        for k in range(modes):
            total -= u[k]
            u[k] = (spectrum - total - multiplier / 2) / (1 + alpha * (grid - centres[k]) ** 2)
            total += u[k]
            power = (np.abs(u[k]) ** 2).sum(axis=0)
            centres[k] = grid @ power / power.sum()
        multiplier += tau * (total - spectrum)
        if np.sum(np.abs(u - before) ** 2) < enough:
            break
    return np.fft.irfft(u, 2 * n)[..., n // 2 : n // 2 + n], centres


def reconstruct(x, keep=4):
    x = x - x.mean(axis=1, keepdims=True)
    rebuilt = []
    for channel, own in zip(x, mvmd(x)[0].transpose(1, 0, 2), strict=True):
        scores = [np.sum(mode**2) * abs(np.corrcoef(mode, channel)[0, 1]) for mode in own]
        rebuilt.append(own[np.argsort(scores)[-keep:]].sum(axis=0))
    return np.array(rebuilt)


def mmde(x, m=2, classes=5, delay=1, scales=range(1, 21)):
    x = np.atleast_2d(x)
    standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True)
    entropies = []
    for scale in scales:
        coarse = standard[:, : x.shape[1] // scale * scale].reshape(len(x), -1, scale).mean(axis=2)
        symbols = np.minimum(norm.cdf(coarse) * classes, classes - 1).astype(int)
        times = symbols.shape[1] - (m - 1) * delay
        delayed = np.array([row[lag * delay : lag * delay + times] for row in symbols for lag in range(m)])
        codes = [classes ** np.arange(m) @ delayed[list(subset)] for subset in combinations(range(len(delayed)), m)]
        shares = np.unique(codes, return_counts=True)[1] / np.size(codes)
        entropies.append(-shares @ np.log(shares) / np.log(classes**m))
    return np.array(entropies)


def sample_entropy(x, m=2, r=0.15, scales=20):
    entropies = []
    for scale in range(1, scales + 1):
        coarse = x[: len(x) // scale * scale].reshape(-1, scale).mean(axis=1)
        templates = np.lib.stride_tricks.sliding_window_view(coarse, m + 1)
        close = np.abs(templates[:, None] - templates) <= r * x.std()
        shorter, longer = (close[..., :length].all(axis=2).sum() - len(templates) for length in (m, m + 1))
        entropies.append(np.log(shorter / longer) if longer else np.nan)
    return np.array(entropies)


def fmd_round(x, bands, length, steps):
    """The first round of FMD, with the delay matrix written out. It is all of FMD when no mode is dropped."""
    delayed = np.array([np.r_[np.zeros(lag), x[: len(x) - lag]] for lag in range(length)])

    def period(y):
        envelope = np.abs(hilbert(y))
        envelope -= envelope.mean()
        correlation = np.correlate(envelope, envelope, "full")[len(y) - 1 :]
        first = np.argmax(correlation <= 0)
        return min(first + correlation[first:].argmax() + 2, len(y) // 2 - 1)

    modes = []
    for band in range(bands):
        taps = firwin(length, [band / bands + 1e-9, (band + 1) / bands - 1e-9], window="hann", pass_zero=False)
        lag = period(x)
        for _ in range(steps - 1):
            y = lfilter(taps, 1, x)
            earlier, later = np.r_[np.zeros(lag), y[:-lag]], np.r_[y[lag:], np.zeros(lag)]
            taps = np.linalg.solve(delayed @ delayed.T, delayed @ (y * earlier**2 + y * later**2))
            taps, lag = taps / np.linalg.norm(taps), period(y)
        modes.append(lfilter(taps, 1, x))
    return np.array(modes)


def envelope_power(x, low, high, size, lines):
    """The power spectrum of the squared envelope of ``x``, whitened and cut to the bins from ``low`` to ``high``.

    The envelope is taken at ``size`` moments. Its first ``lines`` bins are given, each split in two.
    """
    spectrum = np.fft.fft(x * _tukey(len(x), 0.1))
    phases = np.where(np.arange(len(x)) > 0, spectrum / np.abs(spectrum), 0)[low:high]
    moments = np.arange(size) / size
    squared = np.abs(np.exp(2j * np.pi * np.outer(moments, np.arange(high - low))) @ phases) ** 2
    taper = _tukey(size, 0.15)
    modulation = (squared / np.average(squared, weights=taper) - 1) * taper
    return np.abs(np.exp(-2j * np.pi * np.outer(np.arange(2 * lines) / 2, moments)) @ modulation) ** 2


def _tukey(length, share):
    from_end = np.minimum(np.arange(length) + 0.5, length - 0.5 - np.arange(length))
    return np.where(from_end < share * length / 2, 0.5 - 0.5 * np.cos(2 * np.pi * from_end / (share * length)), 1)


def running_median(power, block=101):
    """Of every second bin, in blocks that overlap by half or more, and joined by straight lines."""
    resolved = power[::2]
    block = min(block, len(resolved))
    firsts = np.linspace(0, len(resolved) - block, 1 + 2 * len(resolved) // block).astype(int)
    medians = [np.sort(resolved[first : first + block])[block // 2] for first in firsts]
    return np.interp(np.arange(len(power)), 2 * (firsts + block // 2), medians)


def comb_strength(ratios, frequency):
    """The product of three harmonics, of which the first counts twice and none counts below the floor."""
    places = [round(frequency)] * 2 + [int(harmonic * frequency + 0.5) for harmonic in (2, 3)]
    return np.prod([max(ratios[place], 1) for place in places if place < len(ratios)])


def depth(ratios, floors, frequency):
    width = max(2, int(0.012 * frequency))
    near = [i for n in (1, 2, 3) for i in range(len(ratios)) if abs(i - round(n * frequency)) <= width]
    return np.sqrt(max(((ratios - 1) * floors)[near].sum(), 0))


def without_lines(ratios, lines, widths):
    left, bins = ratios.copy(), np.arange(len(ratios))
    for line, width in zip(lines, widths, strict=True):
        if 0 < round(line) < len(ratios) - 1 and (height := ratios[round(line)] - 1) > 2:
            leakage = height / (np.pi * np.maximum(np.abs(bins - line) - width, 1e-3) / 2) ** 2
            left = np.where(np.abs(bins - round(line)) <= 20, np.maximum(left - 4 * leakage, np.minimum(left, 1)), left)
    return left


def votes(ratios, candidates, gate, bin_hz):
    """For each candidate and each of its ten harmonics, from the last peak that is near enough."""
    table = np.zeros((len(candidates), 10))
    for i in range(2, len(ratios) - 1):
        is_peak = ratios[i - 1] <= ratios[i] > ratios[i + 1]
        if is_peak and ratios[i] >= max(gate, 0.1 * ratios[max(i - 6, 0) : i + 7].max()):
            curvature, slope, _ = np.polyfit([-1, 0, 1], np.log(ratios[i - 1 : i + 2]), 2)
            peak = i - slope / (2 * curvature)
            multiples = [(mains, max(1, round(peak * bin_hz / mains))) for mains in (50, 60)]
            is_hum = any(abs(peak * bin_hz - n * mains) < 0.04 * n + 0.08 * bin_hz for mains, n in multiples)
            weight = min(np.log(ratios[i]), 6) * (0.3 if is_hum else 1)
            miss = (np.outer(candidates, range(1, 11)) - peak) / (0.3 + 1.5 / np.sqrt(ratios[i]) + 0.0005 * peak)
            table = np.where(np.abs(miss) < 1, weight * (1 - miss**2) / np.sqrt(range(1, 11)), table)
    return table
