"""The shaft's frequency, from the harmonics that it leaves in the spectra. Frequencies here are in bins."""

import numpy as np

from brinell.dsp.envelope import EnvelopeSpectra
from brinell.dsp.jit import jit

# A nameplate may be 3% off, on top of the 1% that a motor's speed moves with its load.
NAMEPLATE_ERROR = 0.042
MAINS = (50.0, 60.0)
HARMONICS = 10

# Voting. Each peak votes for the candidates of which it could be a harmonic.
_MOST_VOTES = 6.0  # Of one peak, which has the log of its height: one huge tone must not outvote a family.
_SIDE_LOBE, _LOBE_BINS = 0.1, 6  # A peak below this share of one so near is that one's side lobe.
_HUM_WEIGHT = 0.3  # Of a peak on a multiple of the mains frequency, which may be either.
_MAINS_DRIFT_HZ, _HUM_BINS = 0.04, 0.08  # How near to such a multiple that is.
_LEAST_MISS, _NOISE_MISS, _DRIFT = 0.3, 1.5, 0.0005  # A peak's error: always, at a height of 1, and as its share.

# Refining a nominal speed.
_CANDIDATES = 169  # They are then 0.05% apart.
_ENVELOPE_GATE = 1.5  # The best of many bands is higher by chance than the best of a few channels.
_NEAR_FAULT = 0.025  # A harmonic within this share of a fault's line may be that line,
_UNSAFE_WEIGHT = 0.05  # so it only breaks ties.
_EVEN_ONLY_WEIGHT = 0.1  # Even harmonics alone are what a motor's supply makes, a few percent above the shaft's.
_SEEN, _SEEN_ALONE = 0.5, 1.5  # The votes for a harmonic to count, and for the first to be enough by itself.
_ENOUGH_HARMONICS = 3
_BEST_MISS = 0.05  # Of a peak however high.
_PRECISE, _PRECISE_ALONE = 0.0025, 0.001  # The error, as a share, from several harmonics and from one.
_WORTH_MOVING = 0.02  # A rough speed still beats a nominal one that is this far from it.

# Estimating it within a range.
_RANGE_MARGIN = 0.02
_STEPS_PER_E_FOLD, _STEP_MARGIN = 1500, 1.05  # Candidates are then 0.07% apart.
_RIVAL_APART, _LEAD = 0.03, 1.5  # The winner needs this lead over every candidate that is this share away.
_LOW_HARMONICS = 6


def refine_speed(
    spectra: EnvelopeSpectra, nominal: float, bin_hz: float, fault_orders: list[float]
) -> tuple[float, bool]:
    """The shaft frequency near ``nominal``, and whether the signal fixes it to a quarter of a percent."""
    candidates = nominal * (1 + np.linspace(-NAMEPLATE_ERROR, NAMEPLATE_ERROR, _CANDIDATES))
    tones, envelope = spectra.tones.max(axis=0), spectra.ratios.max(axis=0)
    votes = _votes(tones, candidates, _gate(spectra), bin_hz)
    votes += _votes(envelope, candidates, _ENVELOPE_GATE * _gate(spectra), bin_hz)

    # A fault's line next to a shaft harmonic would pull the speed onto itself, and then be discounted as one.
    harmonics = np.arange(1, HARMONICS + 1)
    fault_lines = np.outer(fault_orders, [1, 2, 3]).reshape(-1, 1)
    is_safe = (np.abs(fault_lines / harmonics - 1) > _NEAR_FAULT).all(axis=0)
    totals = votes @ np.where(is_safe, 1, _UNSAFE_WEIGHT)
    has_odd = votes[:, ::2].any(axis=1)
    best = (totals * np.where(has_odd, 1, _EVEN_ONLY_WEIGHT)).argmax()

    seen = harmonics[is_safe & (votes[best] > _SEEN)]
    is_family = len(seen) >= _ENOUGH_HARMONICS and (seen % 2).any()
    if votes[best, 0] < _SEEN_ALONE and not is_family:
        return nominal, False
    error = _error(seen * candidates[best], np.maximum(tones, envelope / 2), spectra.segments)
    is_precise = bool(error < (_PRECISE if len(seen) > 1 else _PRECISE_ALONE))
    is_better = is_precise or abs(candidates[best] / nominal - 1) > _WORTH_MOVING
    return float(candidates[best] if is_better else nominal), is_precise


def estimate_speed(spectra: EnvelopeSpectra, low: float, high: float, bin_hz: float) -> float | None:
    """The shaft frequency between ``low`` and ``high``, or None unless one candidate clearly wins.

    A wrong speed names a wrong part, so it takes the first harmonic and two more, and no close rival.
    """
    count = int(_STEPS_PER_E_FOLD * np.log(_STEP_MARGIN * high / low))
    candidates = np.geomspace((1 - _RANGE_MARGIN) * low, (1 + _RANGE_MARGIN) * high, count)
    votes = _votes(spectra.tones.max(axis=0), candidates, _gate(spectra), bin_hz)
    totals = votes.sum(axis=1)
    best = totals.argmax()
    rival = totals[np.abs(np.log(candidates / candidates[best])) > _RIVAL_APART].max(initial=0)
    is_family = votes[best, 0] > 0 and np.count_nonzero(votes[best, :_LOW_HARMONICS]) >= _ENOUGH_HARMONICS
    return float(candidates[best]) if is_family and totals[best] > _LEAD * rival else None


def _gate(spectra: EnvelopeSpectra) -> float:
    """A ratio that noise seldom reaches: 10 in one segment, falling towards 2 as more are averaged."""
    return 2 + 8 / spectra.segments**0.7


def _error(places: np.ndarray, ratios: np.ndarray, segments: int) -> float:
    """Of a speed, as its share, from harmonics at ``places``. Each pins it down by its height and its order."""
    heights = ratios[np.minimum(places.round().astype(int), len(ratios) - 1)]
    misses = _BEST_MISS + _NOISE_MISS / np.sqrt(heights * segments)
    return (np.sum((places / misses) ** 2) + 1) ** -0.5


@jit
def _is_hum(hz: float, bin_hz: float) -> bool:
    for mains in MAINS:
        multiple = max(1, round(hz / mains))
        if abs(hz - multiple * mains) < _MAINS_DRIFT_HZ * multiple + _HUM_BINS * bin_hz:
            return True
    return False


@jit
def _votes(ratios: np.ndarray, candidates: np.ndarray, gate: float, bin_hz: float) -> np.ndarray:
    """``(candidates, harmonics)``: the support of the nearest peak. Low harmonics count most, mains hum least."""
    votes = np.zeros((len(candidates), HARMONICS))
    for i in range(2, len(ratios) - 1):
        if ratios[i] < gate or ratios[i] < ratios[i - 1] or ratios[i] <= ratios[i + 1]:
            continue
        if ratios[i] < _SIDE_LOBE * ratios[max(i - _LOBE_BINS, 0) : i + _LOBE_BINS + 1].max():
            continue
        left, middle, right = np.log(ratios[i - 1 : i + 2] + np.float32(1e-9))
        peak = i + 0.5 * (left - right) / (left - 2 * middle + right)  # The top of the parabola through the three.
        weight = (_HUM_WEIGHT if _is_hum(peak * bin_hz, bin_hz) else 1.0) * min(middle, _MOST_VOTES)
        tolerance = _LEAST_MISS + _NOISE_MISS / np.sqrt(ratios[i]) + _DRIFT * peak
        for harmonic in range(1, HARMONICS + 1):
            first = np.searchsorted(candidates, (peak - tolerance) / harmonic)
            for c in range(first, np.searchsorted(candidates, (peak + tolerance) / harmonic)):
                closeness = 1 - ((harmonic * candidates[c] - peak) / tolerance) ** 2
                votes[c, harmonic - 1] = weight * closeness / np.sqrt(harmonic)
    return votes
