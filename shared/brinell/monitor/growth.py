"""Whether sizes grow steadily and, if so, when they will reach a limit.

Nobody knows by which law a fault grows. So several are fitted, and the range spans all that fit about equally well.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brinell.baseline.spread import rank_correlation
from brinell.fields import DAY

# The share of ranges that hold the truth, and the deviations either way that this takes.
CHANCE, DEVIATIONS = 0.9, 1.645
# It takes so many sizes, over so many seconds,
FEWEST, SHORTEST = 5, 3600
# with this rank correlation with time, and a rise of this many times their scatter and this share at least.
STEADY, CLEAR_RISE, LEAST_RISE = 0.6, 5.0, 0.1
# Each law makes this power of the size a straight line; 0 stands for the logarithm.
_POWERS = (0, 0.5, 1)
# A law fits about as well as the best if its log-likelihood is within this.
_AS_LIKELY = 3.0
# Loads and seasons move sizes together for weeks, which no fit's own error shows. So each end moves out by this factor.
_WANDER = 1.65
# Nothing is said further ahead than this many times the stretch that was fitted, or than so many seconds.
_REACH, _FURTHEST = 8, 730 * DAY


@dataclass(frozen=True)
class Growth:
    per_second: float
    until: tuple[float, float] | None
    """The fewest and the most seconds from the last size to the limit; None if that is too far to tell."""


class _Fit(NamedTuple):
    """A straight line through a power of the sizes, which is 0 at the last time."""

    power: float
    level: float
    slope: float
    slope_error: float
    scatter: float
    """As a share of the size."""

    def seconds_to(self, size: float, deviations: float) -> float:
        slope = self.slope + deviations * self.slope_error
        return max(_raised(size, self.power) - self.level, 0) / slope if slope > 0 else math.inf

    @property
    def size(self) -> float:
        return math.exp(self.level) if self.power == 0 else max(self.level, 0) ** (1 / self.power)

    @property
    def per_second(self) -> float:
        return self.slope * self.size ** (1 - self.power) / (self.power or 1)


def growth_of(times: np.ndarray, sizes: np.ndarray, limit: float | None, scatter: float) -> Growth | None:
    """None unless they grow steadily: all of them, or else their later half.

    ``scatter`` is that of single recordings against the limit, as a share. The highest of them reach it first.
    """
    for start in (0, len(times) // 2):
        if fits := _steady_fits(times[start:], sizes[start:]):
            return Growth(fits[0].per_second, _until(fits, limit, scatter, times[-1] - times[start]) if limit else None)
    return None


def _steady_fits(times: np.ndarray, sizes: np.ndarray) -> list[_Fit]:
    """The best first."""
    if len(times) < FEWEST or times[-1] - times[0] < SHORTEST or rank_correlation(sizes) < STEADY:
        return []
    fits = sorted((_fit(times - times[-1], sizes, power) for power in _POWERS), key=lambda fit: fit.scatter)
    best, logs, third = fits[0], np.log(sizes), max(len(sizes) // 3, 2)
    has_stalled = logs[-third:].mean() <= logs[-2 * third : -third].mean()
    if has_stalled or logs[-2:].mean() - logs[:2].mean() < max(CLEAR_RISE * best.scatter, LEAST_RISE):
        return []
    worst = best.scatter * math.exp(_AS_LIKELY / (len(sizes) - 2))
    return [fit for fit in fits if fit.scatter <= worst]


def _fit(times: np.ndarray, sizes: np.ndarray, power: float) -> _Fit:
    """Least squares, weighted so that every law is judged by its errors as shares of the size."""
    values = np.log(sizes) if power == 0 else sizes**power
    weights = np.ones_like(sizes) if power == 0 else 1 / (power * values) ** 2
    mean_time, mean_value = (float((weights * series).sum() / weights.sum()) for series in (times, values))
    spread = float((weights * (times - mean_time) ** 2).sum())
    slope = float((weights * (times - mean_time) * values).sum()) / spread
    level = mean_value - slope * mean_time
    scatter = math.sqrt((weights * (values - level - slope * times) ** 2).sum() / (len(sizes) - 2))
    return _Fit(power, level, slope, scatter / math.sqrt(spread), scatter)


def _until(fits: list[_Fit], limit: float, scatter: float, fitted_seconds: float) -> tuple[float, float] | None:
    earliest = min(fit.seconds_to(limit * math.exp(-DEVIATIONS * scatter), DEVIATIONS) for fit in fits) / _WANDER
    latest = max(fit.seconds_to(limit * math.exp(fit.scatter), -DEVIATIONS) for fit in fits) * _WANDER
    return (earliest, latest) if 0 < latest <= min(_REACH * fitted_seconds, _FURTHEST) else None


def _raised(size: float, power: float) -> float:
    return math.log(size) if power == 0 else size**power
