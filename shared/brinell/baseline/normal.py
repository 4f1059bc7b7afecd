"""What is usual for one sensor at one speed and load, and how a recording compares with that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from brinell.baseline.observation import EDGES, Observation, overall
from brinell.baseline.spread import Spread, spread_as_given, spread_in_time
from brinell.fields import DAY
from brinell.measure.usual import HEADROOM, LARGE_RISE, Usual, UsualLevels

# Where recordings are rare, so many give the first verdict once they span so many seconds.
FEWEST_RECORDINGS, FEWEST_SPAN = 4, 7 * DAY
# After that it goes on learning for this long, or where they are rare until it has so many recordings,
SETTLING, SETTLED_RECORDINGS = 30 * DAY, 20
# from one in this many seconds, which comes round to every shift, and from so many in all.
SETTLING_INTERVAL, MOST_RECORDINGS = 7 * 3600, 60

# In dB. Running in, warming up and load move a band by up to this much, so no more is learned later on.
ORDINARY = 10.0
# A band has departed when it is this far above its top, or below its bottom.
RISE, FALL = 3.0, 10.0
# A smaller rise is enough to name a part whose lines have grown too.
EARLY_RISE = 1.0
# A band that scatters must rise by this many of its deviations instead, but by no more than the second, in dB.
DEVIATIONS, WIDEST_MARGIN = 2.0, 6.0
# An overall value dilutes a rise, so this one is enough to be beyond ordinary life.
LARGE_OVERALL_RISE = 9.0
# This far below the bottom, on every channel, the machine is off or the sensor has left it.
STANDSTILL = 18.0
# A mode has grown when its share is above its top, and this many deviations above its centre.
GROWN = 3.0
_LEAST_SHARE_DEVIATION = 0.005
# The steady rise of a band in dB, and of a mode's share, that counts as growth while they are being learned.
_LEVEL_GROWTH, _SHARE_GROWTH = 1.5, 0.05
# Impacts are part of the normal if this share of its recordings had them.
_USUAL_IMPACTS = 0.1
# A speed that has kept within this share leaves every tone in its band.
_SAME_SPEED = 0.003


@dataclass(frozen=True)
class Comparison:
    change: float
    """In dB, of the band that is furthest out. A rise comes before a fall."""
    where: str
    departed: bool
    risen: bool
    """Some band is above its usual level, if only a little."""
    grown: list[str]
    usual_rms: float
    """Of the strongest channel, in m/s^2 if the unit is known."""
    is_large: bool = False
    """Some band has risen by more than ordinary life moves it."""
    references: dict[int, float] = field(default_factory=dict)
    """By the sensor's channel: the RMS from which a rise counts, likewise in m/s^2."""
    knows_impacts: bool = False


class _Limits(NamedTuple):
    """Each array is ``(channels, levels)``, in dB."""

    centre: np.ndarray
    early: np.ndarray
    ceiling: np.ndarray
    floor: np.ndarray
    large: np.ndarray
    usual_rms: float
    references: dict[int, float]


class Setup(BaseModel):
    """What recordings must share to be compared."""

    rpm: float | None
    sample_rate: float
    """0 for a sensor that sends overall values. Each is then a channel of one band."""
    channels: int
    has_unit: bool
    load: float | None = None
    is_faint: bool = False
    """There is little but the sensor's noise, and nothing says that the machine runs. It may be at rest."""


class Normal(Setup):
    needed: int
    observations: list[Observation] = []
    is_given: bool = False
    """A person chose the observations, so they count whole and in no order."""

    @property
    def ready(self) -> bool:
        return len(self.observations) >= self.needed

    def wants(self, time: float | None) -> bool:
        """Whether it would learn from a recording of that time."""
        if not self.ready:
            return True
        readied, last = self.observations[self.needed - 1].time, self.observations[-1].time
        if time is None or readied is None or last is None or abs(time - last) < SETTLING_INTERVAL:
            return False
        count = len(self.observations)
        return count < SETTLED_RECORDINGS or (count < MOST_RECORDINGS and time - readied < SETTLING)

    def holding(self, observations: list[Observation], **changes: Any) -> Normal:
        """Built anew, since a copy would keep what was worked out from the old observations."""
        fields = {name: getattr(self, name) for name in Normal.model_fields}
        return Normal(**fields | changes | {"observations": observations})

    def after(self, more: list[Observation]) -> Normal:
        observations = self.observations + more
        first, last = observations[0].time, observations[-1].time
        has_waited = first is not None and last is not None and last - first >= FEWEST_SPAN
        is_enough = has_waited and len(observations) >= FEWEST_RECORDINGS
        return self.holding(observations, needed=min(self.needed, len(observations)) if is_enough else self.needed)

    def knows(self, row: int) -> bool:
        """Not a channel that was set aside in most of the observations."""
        return row in self._bands

    def fall(self, rms: dict[int, float]) -> float:
        """In dB below the bottom, of the channel that has fallen least. ``rms`` is in m/s^2, by channel."""
        known = self._totals.keys() & rms.keys()
        return min((float(self._totals[row].bottom) - 20 * math.log10(rms[row]) for row in known), default=0)

    def compare(self, seen: Observation, channels: tuple[str, ...]) -> Comparison | None:
        """On the channels that both have; None if there is none."""
        rows = [row for row, levels in enumerate(seen.levels) if levels and self.knows(row)]
        if not rows:
            return None
        levels = np.array([seen.levels[row] for row in rows])
        is_spread = bool(self.sample_rate) and not self._is_at_one_speed(seen.rpm)
        if (key := (*rows, is_spread)) not in self._limits:
            self._limits[key] = self._limits_of(rows, is_spread=is_spread)
        centre, early, ceiling, floor, large, usual_rms, references = self._limits[key]
        excess = np.maximum(levels - ceiling, floor - levels)
        beyond = levels - large
        beyond[:, -1] = 0  # The kurtosis is no level.
        furthest = next((out for out in (beyond, levels - ceiling, excess) if out.max() > 0), np.abs(levels - centre))
        channel, band = divmod(int(furthest.argmax()), furthest.shape[1])
        return Comparison(
            change=float(levels[channel, band] - centre[channel, band]),
            where=self._where(band, channels[rows[channel]]),
            departed=bool(excess.max() > 0),
            risen=bool((levels > early).any()),
            grown=[name for name, share in seen.shares.items() if share > self._share_limits.get(name, math.inf)],
            usual_rms=usual_rms,
            is_large=bool(beyond.max() > 0),
            references=references,
            knows_impacts=self._knows_impacts,
        )

    def usual_levels(self, rows: list[int]) -> UsualLevels:
        """For a recording of those channels. The levels are of the strongest, so no other set can be compared."""
        return self._usual_levels if self.ready and rows == self._rows else {}

    def _where(self, band: int, channel: str) -> str:
        if not self.sample_rate:
            return channel
        edges = EDGES * self.sample_rate
        what = "kurtosis" if band == len(edges) - 1 else f"level at {edges[band]:,.0f}-{edges[band + 1]:,.0f} Hz"
        return f"{what} on channel {channel}"

    def _is_at_one_speed(self, rpm: float | None) -> bool:
        speeds = [rpm or 0, *self._speeds]
        return 0 < max(speeds) <= (1 + _SAME_SPEED) * min(speeds)

    def _limits_of(self, rows: list[int], *, is_spread: bool) -> _Limits:
        """With ``is_spread``, a tone may have moved into the next band."""
        centre, deviation, bottom, top = np.array([self._bands[row] for row in rows]).swapaxes(0, 1)
        margin = np.minimum(DEVIATIONS * deviation, WIDEST_MARGIN)
        ceiling, floor = top + np.maximum(margin, RISE), bottom - FALL
        large = np.maximum(centre, top - HEADROOM) + (LARGE_RISE if self.sample_rate else LARGE_OVERALL_RISE)
        if is_spread:
            ceiling, floor, large = _with_neighbours(ceiling), -_with_neighbours(-floor), _with_neighbours(large)
        totals = {row: self._totals[row] for row in rows}
        usual_rms = _from_decibels(max(total.centre for total in totals.values()))
        references = {row: _from_decibels(max(own.centre, own.top - HEADROOM)) for row, own in totals.items()}
        return _Limits(centre, top + np.maximum(margin, EARLY_RISE), ceiling, floor, large, usual_rms, references)

    @cached_property
    def _limits(self) -> dict[tuple[int, ...], _Limits]:
        """Those that have been worked out so far. A stream asks for the same ones every second."""
        return {}

    @cached_property
    def _speeds(self) -> tuple[float, float]:
        speeds = [seen.rpm or 0 for seen in self.observations]
        return min(speeds), max(speeds)

    @cached_property
    def _bands(self) -> dict[int, np.ndarray]:
        """By channel: a `Spread` of its levels, as one array."""
        return {row: np.array(self._spread(self._history(row), _LEVEL_GROWTH, ORDINARY)) for row in self._rows}

    @cached_property
    def _totals(self) -> dict[int, Spread]:
        return {row: self._spread(overall(self._history(row)), _LEVEL_GROWTH, ORDINARY) for row in self._rows}

    @cached_property
    def _share_limits(self) -> dict[str, float]:
        """For each mode that was tested in most of the observations, the share above which it has grown."""
        limits = {}
        for name, history in _histories([seen.shares for seen in self.observations]):
            usual = self._spread(history, _SHARE_GROWTH, _SHARE_GROWTH)
            scatter = max(float(usual.deviation), _LEAST_SHARE_DEVIATION)
            limits[name] = max(float(usual.centre) + GROWN * scatter, float(usual.top))
        return limits

    @cached_property
    def _usual_levels(self) -> UsualLevels:
        """Those that most of the observations have."""
        usual = {}
        for name, history in _histories([seen.tones for seen in self.observations]):
            spread = self._spread(history, _LEVEL_GROWTH, ORDINARY)
            usual[name] = Usual(_from_decibels(spread.centre), _from_decibels(spread.top))
        return usual

    @cached_property
    def _knows_impacts(self) -> bool:
        first = self.observations[: self.needed]
        return sum(seen.has_impacts for seen in first) >= _USUAL_IMPACTS * len(first)

    @cached_property
    def _rows(self) -> list[int]:
        counts = (sum(bool(seen.levels[row]) for seen in self.observations) for row in range(self.channels))
        return [row for row, count in enumerate(counts) if 2 * count >= len(self.observations)]

    def _history(self, row: int) -> np.ndarray:
        return np.array([seen.levels[row] for seen in self.observations if seen.levels[row]])

    def _spread(self, history: np.ndarray, growth: float, widest: float) -> Spread:
        return spread_as_given(history) if self.is_given else spread_in_time(history, self.needed, growth, widest)


def _histories(observed: list[dict[str, float]]) -> Iterator[tuple[str, np.ndarray]]:
    """The values under each name that at least half of the observations have."""
    for name in dict.fromkeys(name for seen in observed for name in seen):
        history = [seen[name] for seen in observed if name in seen]
        if 2 * len(history) >= len(observed):
            yield name, np.array(history)


def _with_neighbours(limits: np.ndarray) -> np.ndarray:
    """Each band's, or a neighbour's if that is higher. What lies beyond the last band was never measured."""
    bands = limits[:, :-1]
    padded = np.c_[bands[:, 0], bands, bands.max(axis=1)]
    return np.c_[np.maximum(bands, np.maximum(padded[:, :-2], padded[:, 2:])), limits[:, -1]]


def _from_decibels(level: np.ndarray) -> float:
    return float(10 ** (level / 20))
