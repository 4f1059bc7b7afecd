"""The usual spread of some values, from a history in which a fault may have begun to grow."""

from functools import cache
from typing import NamedTuple

import numpy as np

# It takes this many observations to see a trend, and a rank correlation with time above the second.
_ENOUGH_FOR_A_TREND, _STEADY_RISE = 8, 0.6
# From the median absolute deviation to a normal distribution's deviation.
_FROM_DEVIATIONS = 1.4826


class Spread(NamedTuple):
    centre: np.ndarray
    deviation: np.ndarray
    bottom: np.ndarray
    top: np.ndarray


def spread_as_given(history: np.ndarray) -> Spread:
    """Along the first axis, of observations that a person vouches for. Their order does not matter."""
    centre = np.median(history, axis=0)
    deviation = _FROM_DEVIATIONS * np.median(np.abs(history - centre), axis=0)
    return Spread(centre, deviation, history.min(axis=0), history.max(axis=0))


def spread_in_time(history: np.ndarray, first: int, growth: float, widest: float) -> Spread:
    """Along the first axis, oldest first. The ``first`` so many fix the centre, and later ones only widen the spread.

    They raise its top to at most ``widest`` above the centre. A steady rise of more than ``growth`` is left out.
    """
    sound = _before_growth(history, growth).ravel()
    columns = history.reshape(len(history), -1).T
    spreads = [_spread(column[:count], first, widest) for column, count in zip(columns, sound, strict=True)]
    return Spread(*np.array(spreads).T.reshape(len(Spread._fields), *history.shape[1:]))


def rank_correlation(series: np.ndarray) -> np.ndarray:
    """Kendall's, with time, along the first axis."""
    earlier, later = _pairs(len(series))
    return np.sign(series[later] - series[earlier]).mean(axis=0)


@cache
def _pairs(count: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(count, 1)


def _before_growth(history: np.ndarray, growth: float) -> np.ndarray:
    """For each value, how many observations came before it was rising steadily, if it is."""
    n = len(history)
    sound = np.full(history.shape[1:], n)
    for length in (length for length in (n // 4, n // 2, n) if length >= _ENOUGH_FOR_A_TREND):
        latest, quarter = history[-length:], length // 4
        rise = latest[-quarter:].mean(axis=0) - latest[:quarter].mean(axis=0)
        is_growing = (rank_correlation(latest) > _STEADY_RISE) & (rise > growth)
        sound = np.where(is_growing, n - length + quarter, sound)
    return sound


def _spread(values: np.ndarray, first: int, widest: float) -> tuple[float, float, float, float]:
    early = np.sort(values[:first])
    centre = _middle(early)
    deviation = _FROM_DEVIATIONS * _middle(np.sort(np.abs(early - centre)))
    ordered = np.sort(np.concatenate([early, np.minimum(values[first:], centre + widest)]))
    odd = int(len(ordered) >= _ENOUGH_FOR_A_TREND)  # One odd recording at either end does not count.
    return centre, deviation, ordered[odd], ordered[-1 - odd]


def _middle(ordered: np.ndarray) -> float:
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
