"""Plain spectra and envelopes, along the last axis."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

from brinell.dsp.bands import packed_spectra
from brinell.dsp.jit import jit

# Once glibc has freed a block this large, it reuses smaller ones instead of handing them back to the system.
# Without that, faulting the transforms' buffers in anew takes a quarter of every diagnosis.
np.empty(16 * 2**20, np.uint8)


@lru_cache(maxsize=64)
def tukey(length: int, share: float) -> np.ndarray:
    """A Tukey window whose two flanks together take ``share`` of its length."""
    from_end = np.minimum(np.arange(length) + 0.5, np.arange(length, 0, -1) - 0.5) / (length * share / 2)
    return (np.sin(np.pi / 2 * np.minimum(from_end, 1)) ** 2).astype(np.float32)


def transform_rows(rows: int, length: int) -> np.ndarray:
    """Zeros for ``rows`` signals. SciPy transforms four rows together in less time than two, so it may add some."""
    return np.zeros((rows + (-rows % 4 if rows % 4 > 1 else 0), length), np.float32)


def even_starts(n: int, length: int, count: int) -> np.ndarray:
    """Of ``count`` segments that reach from the first sample to the last."""
    return np.arange(count) * (n - length) // max(count - 1, 1)


def power_spectrum(signal: np.ndarray, length: int, taper: float = 1.0) -> np.ndarray:
    """Welch's estimate ``(channels, length // 2 + 1)``, which sums to the variance if the mean is zero."""
    channels, n = signal.shape
    window, starts = tukey(length, taper), even_starts(n, length, max(1, round(2 * n / length) - 1))
    power = np.zeros((channels, length // 2 + 1), np.float32)
    scale = np.float32(math.sqrt(2 / (len(starts) * length * _energy(length, taper))))
    for first in range(0, len(starts), 4):
        batch = starts[first : first + 4].tolist()
        # With a zero on either side, what `packed_spectra` gives reads as complex lines.
        lines = np.zeros((len(batch) * channels, length // 2 + 1), np.complex64)
        segments = lines.view(np.float32)[:, 1 : length + 1]
        for number, start in enumerate(batch):
            np.multiply(signal[:, start : start + length], window, out=segments[number * channels :][:channels])
        segments[:] = packed_spectra(segments)  # No copy is made if SciPy has worked in place.
        add_power(power, lines, scale)
    return power


@lru_cache(maxsize=64)
def _energy(length: int, taper: float) -> float:
    return float(np.square(tukey(length, taper), dtype=np.float64).sum())


@jit
def add_power(power: np.ndarray, lines: np.ndarray, scale: np.float32) -> None:
    """Add the squared size of the first bins of ``lines``, whose rows go round those of ``power``."""
    for r in range(len(lines)):
        total = power[r % len(power)]
        for i in range(len(total)):
            total[i] += (lines[r, i].real * scale) ** 2 + (lines[r, i].imag * scale) ** 2


def band_shares(power: np.ndarray, bands: int) -> np.ndarray:
    """Each row's power in equal bands, as a multiple of the mean band's."""
    edges = np.arange(bands + 1) * power.shape[1] // bands
    levels = np.add.reduceat(power, edges[:-1], axis=1, dtype=np.float64) / np.diff(edges)
    return levels / (levels.mean(axis=1, keepdims=True) + 1e-300)


def derivative(signal: np.ndarray) -> np.ndarray:
    """Per sample, and exact at every frequency. The signal is mirrored, so that its ends make no step."""
    n = signal.shape[-1]
    sines = np.roll(fft.dct(signal) * (-np.pi / n * np.arange(n)), -1, axis=-1)
    return fft.idst(sines)


def envelope(signal: np.ndarray) -> np.ndarray:
    """The magnitude of the analytic signal."""
    n = signal.shape[-1]
    quadrature = fft.irfft(fft.rfft(signal) * -1j, n, overwrite_x=True)
    return np.sqrt(signal * signal + quadrature * quadrature)


def envelope_spectrum(signal: np.ndarray) -> np.ndarray:
    """Amplitudes of the envelope's lines, on the bins of `rfft`, with its mean removed."""
    outline = envelope(signal)
    return np.abs(fft.rfft(outline - outline.mean(axis=-1, keepdims=True))) * (2 / signal.shape[-1])


def envelope_entropy(signal: np.ndarray) -> np.ndarray:
    """Shannon entropy of the envelope scaled to sum to 1. Sparse impacts make it low."""
    outline = envelope(signal)
    shares = outline / outline.sum(axis=-1, keepdims=True)
    return -(shares * np.log(shares + 1e-300)).sum(axis=-1)


def fault_frequency_ratio(signal: np.ndarray, frequency: float, harmonics: int = 3) -> float:
    """The share of one channel's envelope spectrum that lies at a fault's harmonics, in cycles per sample."""
    lines = envelope_spectrum(signal)
    places = np.arange(1, harmonics + 1) * frequency * len(signal)
    peaks = [lines[int(0.985 * place) : int(1.015 * place) + 2].max(initial=0) for place in places]
    return float(sum(peaks) / lines.sum())
