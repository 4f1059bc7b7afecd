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
