"""Anti-aliased downsampling and low-pass filtering.

Cutting the DCT short works for any ratio, has no transient at the ends, and needs no filter design.
"""

import numpy as np
from scipy import fft


def downsample(signal: np.ndarray, ratio: float) -> np.ndarray:
    """Resample ``(channels, samples)`` to ``ratio`` (below 1) times its rate, dropping what would alias."""
    return fft.idct(_lower_part(signal, ratio)[0], norm="forward")[:, : int(signal.shape[1] * ratio)]


def low_pass(signal: np.ndarray, share: float) -> np.ndarray:
    """Keep the lowest ``share`` of the spectrum, at the same rate."""
    spectrum, padded = _lower_part(signal, share)
    return fft.idct(spectrum, n=padded, norm="forward")[:, : signal.shape[1]]


def _lower_part(signal: np.ndarray, share: float) -> tuple[np.ndarray, int]:
    """The DCT up to ``share`` of the band, its top twentieth tapered, and the length that was transformed."""
    n = signal.shape[1]
    padded = fft.next_fast_len(n, real=True)
    kept = max(1, round(padded * share))
    if padded > n:
        signal = np.pad(signal, ((0, 0), (0, padded - n)), "symmetric")
    spectrum = fft.dct(signal, norm="forward")[:, :kept]
    taper = kept // 20
    spectrum[:, kept - taper :] *= np.cos(np.linspace(0, np.pi / 2, taper)) ** 2
    return spectrum, padded
