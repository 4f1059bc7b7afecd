"""The shaft speed, from the harmonics that it leaves in the spectra."""

import numpy as np

from brinell.dsp.envelope import EnvelopeSpectra
from brinell.dsp.jit import jit

# A nameplate may be 3% off, on top of the 1% that a motor's speed moves with its load.
NAMEPLATE_ERROR = 0.042
MAINS = (50.0, 60.0)
_HARMONICS = 10


def refine_speed(
    spectra: EnvelopeSpectra, nominal: float, bin_hz: float, fault_orders: list[float]
) -> tuple[float, bool]:
    """The shaft frequency near ``nominal``, both in bins, and whether the signal fixes it to a quarter of a percent."""
    candidates = nominal * (1 + np.linspace(-NAMEPLATE_ERROR, NAMEPLATE_ERROR, 169))
    tones, envelope = spectra.tones.max(axis=0), spectra.ratios.max(axis=0)
    votes = _votes(tones, candidates, _gate(spectra), bin_hz)
    votes += _votes(envelope, candidates, 1.5 * _gate(spectra), bin_hz)
    # A fault's line next to a shaft harmonic would pull the speed onto itself, and then be discounted as one.
    harmonics = np.arange(1, _HARMONICS + 1)
    safe = (np.abs(np.outer(fault_orders, [1, 2, 3]).reshape(-1, 1) / harmonics - 1) > 0.025).all(axis=0)
    # Even harmonics alone are what a motor's supply makes, a few percent above the shaft's.
    best = ((votes @ np.where(safe, 1, 0.05)) * np.where(votes[:, ::2].any(axis=1), 1, 0.1)).argmax()
    seen = harmonics[safe & (votes[best] > 0.5)]
    if votes[best, 0] < 1.5 and not (len(seen) >= 3 and (seen % 2).any()):
        return nominal, False
    places = seen * candidates[best]
    heights = np.maximum(tones, envelope / 2)[np.minimum(places.round().astype(int), len(tones) - 1)]
    error = (np.sum((places / (0.05 + 1.5 / np.sqrt(heights * spectra.segments))) ** 2) + 1) ** -0.5
    precise = bool(error < (0.0025 if len(seen) > 1 else 0.001))
    return float(candidates[best] if precise or abs(candidates[best] / nominal - 1) > 0.02 else nominal), precise


def estimate_speed(spectra: EnvelopeSpectra, low: float, high: float, bin_hz: float) -> float | None:
    """The shaft frequency between ``low`` and ``high`` bins, or None unless one candidate clearly wins.

    A wrong speed names a wrong part, so it takes the first harmonic and two more, and no close rival.
    """
    candidates = np.geomspace(0.98 * low, 1.02 * high, int(1500 * np.log(1.05 * high / low)))
    votes = _votes(spectra.tones.max(axis=0), candidates, _gate(spectra), bin_hz)
    totals = votes.sum(axis=1)
    best = totals.argmax()
    rival = totals[np.abs(np.log(candidates / candidates[best])) > 0.03].max(initial=0)
    sure = votes[best, 0] > 0 and np.count_nonzero(votes[best, :6]) >= 3 and totals[best] > 1.5 * rival
    return float(candidates[best]) if sure else None


def _gate(spectra: EnvelopeSpectra) -> float:
    """A ratio that noise seldom reaches."""
    return 2 + 8 / spectra.segments**0.7


@jit
def _votes(ratios: np.ndarray, candidates: np.ndarray, gate: float, bin_hz: float) -> np.ndarray:
    """``(candidates, harmonics)``: the support of the nearest peak. Low harmonics count most, mains hum least."""
    votes = np.zeros((len(candidates), _HARMONICS))
    for i in range(2, len(ratios) - 1):
        if ratios[i] < gate or ratios[i] < ratios[i - 1] or ratios[i] <= ratios[i + 1]:
            continue
        if ratios[i] < 0.1 * ratios[max(i - 6, 0) : i + 7].max():  # A side lobe of its neighbour.
            continue
        left, middle, right = np.log(ratios[i - 1 : i + 2] + np.float32(1e-9))
        peak = i + 0.5 * (left - right) / (left - 2 * middle + right)
        hum = False
        for mains in MAINS:
            multiple = max(1, round(peak * bin_hz / mains))
            hum |= abs(peak * bin_hz - multiple * mains) < 0.04 * multiple + 0.08 * bin_hz
        weight = (0.3 if hum else 1.0) * min(middle, 6.0)
        tolerance = 0.3 + 1.5 / np.sqrt(ratios[i]) + 0.0005 * peak
        for harmonic in range(1, _HARMONICS + 1):
            first = np.searchsorted(candidates, (peak - tolerance) / harmonic)
            for c in range(first, np.searchsorted(candidates, (peak + tolerance) / harmonic)):
                closeness = 1 - ((harmonic * candidates[c] - peak) / tolerance) ** 2
                votes[c, harmonic - 1] = weight * closeness / np.sqrt(harmonic)
    return votes
