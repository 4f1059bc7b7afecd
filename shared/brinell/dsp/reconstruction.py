"""Denoising: rank each channel's MVMD modes and sum the best (Mao et al., section 2.2)."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from brinell.dsp.checks import as_signal, check_count
from brinell.dsp.jit import jit
from brinell.dsp.mvmd import MAX_MODES, FilterBank, even_centres, fit_filter_bank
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
    bank = fit_filter_bank(signal - signal.mean(axis=1, keepdims=True), even_centres(modes), alpha, 0)
    return rebuild(bank, ranking, keep, share)


def rebuild(bank: FilterBank, ranking: Ranking, keep: int, share: float | None) -> np.ndarray:
    """Sum the chosen gains and take one inverse DCT per channel."""
    kept = choose_modes(score_modes(bank, ranking), keep, share or 0.0)
    filtered = transform_rows(*bank.spectrum.shape)
    _filter(filtered, bank.spectrum, bank.gains, kept)
    return fft.idct(filtered, overwrite_x=True)[: len(kept)]


def score_modes(bank: FilterBank, ranking: Ranking) -> np.ndarray:
    """``(channels, modes)`` scores, higher being better, for a signal whose mean is zero."""
    if ranking in ("envelope", "kurtosis"):
        modes = bank.modes().astype(np.float64)
        return (envelope_spectrum(modes).max(axis=-1) if ranking == "envelope" else _kurtosis(modes)).T.copy()
    energy, correlation = _energy_and_correlation(bank.spectrum, bank.gains)
    if ranking == "comprehensive":
        return energy * correlation
    return energy if ranking == "energy" else correlation


def _kurtosis(modes: np.ndarray) -> np.ndarray:
    power = modes**2
    return (power**2).mean(axis=-1) / (power.mean(axis=-1) ** 2 + 1e-300)


@jit
def _energy_and_correlation(spectrum: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By Parseval, so that no mode has to be built."""
    channels, n = spectrum.shape
    energy = np.zeros((channels, len(gains)))
    correlation = np.zeros((channels, len(gains)))
    power = np.empty(n, np.float32)
    for c in range(channels):
        total = 0.0
        for i in range(n):
            total += np.float64(spectrum[c, i]) ** 2
        if total == 0:
            continue
        for i in range(n):
            power[i] = np.float64(spectrum[c, i]) ** 2 / total
        for k in range(len(gains)):
            own = shared = np.float32(0)
            for i in range(n):
                weighted = gains[k, i] * power[i]
                shared += weighted
                own += weighted * gains[k, i]
            energy[c, k] = own
            correlation[c, k] = abs(shared) / np.sqrt(own + 1e-300)
    return energy, correlation


@jit
def choose_modes(scores: np.ndarray, keep: int, share: float) -> np.ndarray:
    """Mark the ``keep`` best modes of each channel or, if ``share`` is not 0, the fewest that reach it."""
    kept = np.zeros(scores.shape, np.bool_)
    for c in range(len(scores)):
        for k in range(scores.shape[1]):
            rank, held_by_better = 0, 0.0
            for other in range(scores.shape[1]):
                if scores[c, other] > scores[c, k] or (scores[c, other] == scores[c, k] and other < k):
                    rank += 1
                    held_by_better += scores[c, other]
            kept[c, k] = held_by_better < share * scores[c].sum() if share else rank < keep
    return kept


@jit
def _filter(filtered: np.ndarray, spectrum: np.ndarray, gains: np.ndarray, kept: np.ndarray) -> None:
    for c in range(len(spectrum)):
        for k in range(len(gains)):
            if kept[c, k]:
                for i in range(spectrum.shape[1]):
                    filtered[c, i] += gains[k, i] * spectrum[c, i]
