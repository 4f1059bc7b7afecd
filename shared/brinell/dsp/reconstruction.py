"""Denoising: rank each channel's MVMD modes and sum the best (Mao et al., section 2.2)."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import fftpack

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.dsp.mvmd import MAX_MODES, FilterBank, even_centres, fit_to_spectrum
from brinell.dsp.spectra import envelope_spectrum, transform_rows
from brinell.errors import InputError

Ranking = Literal["comprehensive", "energy", "correlation", "envelope", "kurtosis"]


def reconstruct(
    x: ArrayLike,
    modes: int = 7,
    alpha: float = 2000,
    *,
    keep: int = 4,
    share: float | None = None,
    ranking: Ranking = "comprehensive",
) -> np.ndarray:
    """Return ``x`` ``(channels, samples)``, less its mean, rebuilt from the best modes of each channel.

    It keeps the ``keep`` best or, given ``share``, the fewest that hold that share of the summed score.
    The ``comprehensive`` score is a mode's share of the energy times its |correlation| with the channel.
    """
    signal = as_signal(x, min_samples=2)
    check_count("modes", modes, 1, MAX_MODES)
    check_count("keep", keep, 1, MAX_MODES)
    if not 0 < alpha <= 1e9:
        raise InputError(f"alpha must be above 0 and at most 1e9, not {alpha}")
    if share is not None and not 0 < share <= 1:
        raise InputError(f"share must be above 0 and at most 1, not {share}")
    if ranking not in get_args(Ranking):
        raise InputError(f"ranking must be one of {', '.join(get_args(Ranking))}, not {ranking!r}")
    rows = transform_rows(*signal.shape)
    rows[: len(signal)] = signal - signal.mean(axis=1, keepdims=True)
    return rebuild(rows, 1, len(signal), even_centres(modes), alpha, ranking, keep, share, thorough=True)[0]


def rebuild(
    rows: np.ndarray,
    windows: int,
    channels: int,
    centres: np.ndarray,
    alpha: float,
    ranking: Ranking,
    keep: int,
    share: float | None,
    *,
    thorough: bool = False,
) -> np.ndarray:
    """``(windows, channels, samples)`` from centred float32 rows, which are overwritten. Spare rows are left out.

    The chosen gains are summed, so that one DCT and its inverse serve all modes of all windows.
    `fit_to_spectrum` explains ``thorough``.
    """
    # The same transforms as in scipy.fft, whose layers of dispatch would take a third as long as they do themselves.
    spectra = fftpack.dct(rows, overwrite_x=True)
    for first in range(0, windows * channels, channels):
        bank = fit_to_spectrum(spectra[first : first + channels], centres, alpha, 0, thorough=thorough)
        _filter(bank.spectrum, bank.gains, score_modes(bank, ranking), int(keep), float(share or 0))
    return fftpack.idct(spectra, overwrite_x=True)[: windows * channels].reshape(windows, channels, -1)


def score_modes(bank: FilterBank, ranking: Ranking) -> np.ndarray:
    """``(channels, modes)`` scores, higher being better, for a signal whose mean is zero."""
    if ranking in ("envelope", "kurtosis"):
        modes = bank.modes().astype(np.float64)
        return (envelope_spectrum(modes).max(axis=-1) if ranking == "envelope" else _kurtosis(modes)).T.copy()
    return _plain_scores(bank.spectrum, bank.gains, ranking != "correlation", ranking != "energy")


def _kurtosis(modes: np.ndarray) -> np.ndarray:
    power = modes**2
    return (power**2).mean(axis=-1) / (power.mean(axis=-1) ** 2 + 1e-300)


@jit
def _plain_scores(spectrum: np.ndarray, gains: np.ndarray, by_energy: bool, by_correlation: bool) -> np.ndarray:
    """Share of the energy, |correlation| or their product. By Parseval, so that no mode has to be built."""
    channels, n = spectrum.shape
    scores = np.zeros((channels, len(gains)))
    power = np.empty(n, np.float32)
    for c in range(channels):
        total = 0.0
        for i in range(n):
            total += np.float64(spectrum[c, i]) ** 2
        if total == 0:
            continue
        scale = np.float32(1 / np.sqrt(max(total, 1e-70)))  # The floor keeps it within single precision.
        for i in range(n):
            amplitude = spectrum[c, i] * scale
            power[i] = amplitude * amplitude
        for k in range(len(gains)):
            own = shared = np.float32(0)
            for i in range(n):
                weighted = gains[k, i] * power[i]
                shared += weighted
                own += weighted * gains[k, i]
            correlation = abs(shared) / np.sqrt(own + 1e-300)
            scores[c, k] = (own if by_energy else 1.0) * (correlation if by_correlation else 1.0)
    return scores


@jit
def choose_modes(scores: np.ndarray, keep: int, share: float) -> np.ndarray:
    """Mark the ``keep`` best modes of each channel or, if ``share`` is not 0, the fewest that reach it."""
    kept = np.empty(scores.shape, np.bool_)
    for c in range(len(scores)):
        for k in range(scores.shape[1]):
            rank, held_by_better, total = 0, 0.0, 0.0
            for other in range(scores.shape[1]):
                total += scores[c, other]
                if scores[c, other] > scores[c, k] or (scores[c, other] == scores[c, k] and other < k):
                    rank += 1
                    held_by_better += scores[c, other]
            kept[c, k] = held_by_better < share * total if share else rank < keep
    return kept


@jit
def _filter(spectrum: np.ndarray, gains: np.ndarray, scores: np.ndarray, keep: int, share: float) -> None:
    """In place. It also divides by 2n, which the inverse DCT of `fftpack` leaves out."""
    n, kept = spectrum.shape[1], choose_modes(scores, keep, share)
    passed = np.zeros(n, np.float32)
    for c in range(len(spectrum)):
        for k in range(len(gains)):
            if kept[c, k]:
                for i in range(n):
                    passed[i] += gains[k, i]
        for i in range(n):
            spectrum[c, i] *= passed[i] * np.float32(0.5 / n)
            passed[i] = 0
