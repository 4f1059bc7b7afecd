"""A point's own normal: learned once for each speed range, then frozen until a repair resets it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from brinell.dsp.envelope import USABLE
from brinell.measure.signal import Signal

DEFAULT_RECORDINGS = 20
SPEED_RANGE = 0.05
MAX_RANGES = 64
# A band has departed when it is this many deviations, and at least this many dB, above or below its usual level.
DEVIATIONS, RISE, FALL = 5.0, 3.0, 10.0
# A smaller rise is enough to name a part whose lines have grown too.
EARLY_RISE = 1.0
# This far below the usual level, on every channel, the machine is off.
STANDSTILL = 18.0
# A mode has grown when its size is this many deviations above the usual.
GROWN = 3.0
# The least deviation of a band in dB and of a mode's size; and the rise of each while learning that counts as growth.
_LEAST_LEVEL_SPREAD, _LEVEL_GROWTH = 0.1, 1.5
_LEAST_SIZE_SPREAD, _SIZE_GROWTH = 0.005, 0.05
# It takes this many observations to see a trend, and a rank correlation with time above the second.
_ENOUGH_FOR_A_TREND, _STEADY_RISE = 8, 0.6
# From the median absolute deviation, and from the median step between neighbours, to a normal distribution's deviation.
_FROM_DEVIATIONS, _FROM_STEPS = 1.4826, 1.05
# A sample rate within this share is the same sensor's.
_SAME_RATE = 0.02
# The order in which release 0.1.0 listed the sizes.
_LISTED_SIZES = ("inner_race", "outer_race", "ball", "cage")
# Band edges as shares of the usable spectrum.
_EDGES = np.array([0, 1 / 48, 1 / 24, *np.arange(1, 13) / 12])


class Observation(BaseModel):
    """What a baseline keeps of one recording."""

    model_config = ConfigDict(allow_inf_nan=False)

    levels: list[list[float] | None]
    """For each channel, in dB: each band's power, then the kurtosis. None if the channel was set aside."""
    shares: dict[str, float]
    """The size of each mode that was tested."""
    recording: str | None = None

    @field_validator("shares", mode="before")
    @classmethod
    def _by_name(cls, shares: Any) -> Any:
        """Release 0.1.0 stored a list, with 0 for a part that was not tested."""
        if isinstance(shares, list):
            return {name: share for name, share in zip(_LISTED_SIZES, shares, strict=True) if share}
        return shares


@dataclass(frozen=True)
class Comparison:
    change: float
    """In dB, of the band that is furthest out."""
    where: str
    departed: bool
    risen: bool
    """Some band is above its usual level, if only a little."""
    grown: list[str]
    usual_rms: float
    """Of the strongest channel, in m/s^2 if the unit is known."""


class Normal(BaseModel):
    """The observations of one sensor setup in one speed range."""

    rpm: float | None
    sample_rate: float
    channels: int
    has_unit: bool
    needed: int
    observations: list[Observation] = []

    @property
    def ready(self) -> bool:
        return len(self.observations) >= self.needed

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """NaN for a channel that was set aside in most of the observations."""
        table = np.full((2, self.channels, len(_EDGES)), np.nan)
        for row in range(self.channels):
            history = [seen.levels[row] for seen in self.observations if seen.levels[row]]
            if 2 * len(history) >= len(self.observations):
                table[:, row] = _centre_and_spread(np.array(history), _LEAST_LEVEL_SPREAD, _LEVEL_GROWTH)
        return table[0], table[1]

    @cached_property
    def _size_limits(self) -> dict[str, float]:
        """For each mode that was tested in most of the observations, the size above which it has grown."""
        limits = {}
        for name in {name for seen in self.observations for name in seen.shares}:
            history = [seen.shares[name] for seen in self.observations if name in seen.shares]
            if 2 * len(history) >= len(self.observations):
                usual, scatter = _centre_and_spread(np.array(history), _LEAST_SIZE_SPREAD, _SIZE_GROWTH)
                limits[name] = float(usual + GROWN * scatter)
        return limits

    def distance(self, other: Normal) -> float:
        """Between their speeds, as a share; infinite if they are not the same sensor's."""
        is_same_sensor = (self.channels, self.has_unit) == (other.channels, other.has_unit)
        if not is_same_sensor or abs(self.sample_rate / other.sample_rate - 1) > _SAME_RATE:
            return math.inf
        if self.rpm and other.rpm:
            return abs(math.log(self.rpm / other.rpm))
        return 0 if self.rpm == other.rpm else math.inf

    def holding(self, observations: list[Observation]) -> Normal:
        """Built anew, since a copy would keep what was worked out from the old observations."""
        return Normal(**{name: getattr(self, name) for name in Normal.model_fields} | {"observations": observations})

    @cached_property
    def rms(self) -> np.ndarray:
        """Of each channel, in m/s^2 if the unit is known."""
        return np.sqrt((10 ** (self._levels[0][:, :-1] / 10)).sum(axis=1))

    def unlearned(self, signal: Signal) -> list[str]:
        """Those of its channels for which there is no usual level."""
        usual = self.rms[signal.rows]
        return [name for name, rms in zip(signal.recording.channels, usual, strict=True) if math.isnan(rms)]

    def is_standstill(self, signal: Signal) -> bool:
        shares = signal.moments.rms * signal.unit_scale / self.rms[signal.rows]
        shares = shares[np.isfinite(shares)]
        return bool(len(shares) and shares.max() < 10 ** (-STANDSTILL / 20))

    def compare(self, seen: Observation, channels: tuple[str, ...]) -> Comparison | None:
        """On the channels that both have; None if there is none."""
        rows = [row for row, levels in enumerate(seen.levels) if levels and not math.isnan(self.rms[row])]
        if not rows:
            return None
        centre, spread = (table[rows] for table in self._levels)
        change = np.array([seen.levels[row] for row in rows]) - centre
        excess = np.abs(change) / np.maximum(DEVIATIONS * spread, np.where(change > 0, RISE, FALL))
        channel, band = np.unravel_index(excess.argmax(), excess.shape)
        edges = _EDGES * USABLE * self.sample_rate / 2
        where = "kurtosis" if band == len(edges) - 1 else f"level at {edges[band]:,.0f}-{edges[band + 1]:,.0f} Hz"
        return Comparison(
            change=float(change[channel, band]),
            where=f"{where} on channel {channels[rows[channel]]}",
            departed=bool(excess.max() > 1),
            risen=bool((change > np.maximum(DEVIATIONS * spread, EARLY_RISE)).any()),
            grown=[name for name, size in seen.shares.items() if size > self._size_limits.get(name, math.inf)],
            usual_rms=float(self.rms[rows].max()),
        )


class Baseline(BaseModel):
    """Plain data: store it with `model_dump_json`."""

    needed: int = DEFAULT_RECORDINGS
    ranges: list[Normal] = []
    frozen: bool = False

    @property
    def size(self) -> int:
        return sum(len(normal.observations) for normal in self.ranges)

    def normal_for(self, signal: Signal, rpm: float | None) -> Normal:
        """The nearest range that fits, or a new one that has no observations."""
        recording = signal.recording
        blank = Normal(
            rpm=rpm,
            sample_rate=recording.sample_rate,
            channels=signal.width,
            has_unit=recording.unit is not None,
            needed=self.needed,
        )
        place = self._place_of(blank)
        return blank if place is None else self.ranges[place]

    def lesson(self, normal: Normal, seen: Observation) -> Normal | None:
        """What `after` takes, or None if there is nothing more to learn for that range."""
        is_full = not normal.observations and len(self.ranges) >= MAX_RANGES
        return None if self.frozen or normal.ready or is_full else normal.holding([seen])

    def after(self, lessons: list[Normal]) -> Baseline:
        """As it is once it has learned them. This one is not changed."""
        taught = self.model_copy(update={"ranges": list(self.ranges)})
        for lesson in lessons:
            place = taught._place_of(lesson)
            if place is None and len(taught.ranges) < MAX_RANGES:
                taught.ranges.append(lesson)
            elif place is not None and not (normal := taught.ranges[place]).ready:
                taught.ranges[place] = normal.holding(normal.observations + lesson.observations)
        return taught

    def learn(self, lessons: list[Normal]) -> None:
        self.ranges = self.after(lessons).ranges

    def freeze(self) -> None:
        """Stop learning, and judge by what there is."""
        self.frozen = True
        for normal in self.ranges:
            normal.needed = len(normal.observations)

    def _place_of(self, other: Normal) -> int | None:
        distances = [normal.distance(other) for normal in self.ranges]
        return distances.index(min(distances)) if min(distances, default=math.inf) <= SPEED_RANGE else None


def observe(signal: Signal, sizes: dict[str, float], recording_id: str | None) -> Observation:
    bands = np.diff(signal.share_below(_EDGES * USABLE / 2), axis=1)
    power = (bands + 1e-12) * (signal.moments.rms[:, None] * signal.unit_scale) ** 2
    decibels = (10 * np.log10(np.c_[power, signal.moments.kurtosis])).round(2).tolist()
    by_row = dict(zip(signal.rows, decibels, strict=True))
    return Observation(
        levels=[by_row.get(row) for row in range(signal.width)],
        shares={name: round(size, 4) for name, size in sizes.items()},
        recording=recording_id,
    )


def _centre_and_spread(history: np.ndarray, least_spread: float, growth: float) -> tuple[np.ndarray, np.ndarray]:
    """Median and robust deviation along the first axis.

    What rose steadily, by more than ``growth``, while it was being learned is anchored where it
    started: a growing fault must not become the normal.
    """
    n = len(history)
    centre = np.median(history, axis=0)
    spread = _FROM_DEVIATIONS * np.median(np.abs(history - centre), axis=0)
    if n >= _ENOUGH_FOR_A_TREND:
        earlier, later = np.triu_indices(n, 1)
        start, end = np.median(history[: n // 4], axis=0), np.median(history[-(n // 4) :], axis=0)
        growing = (np.sign(history[later] - history[earlier]).mean(axis=0) > _STEADY_RISE) & (end - start > growth)
        jitter = _FROM_STEPS * np.median(np.abs(np.diff(history[: n // 2], axis=0)), axis=0)
        centre, spread = np.where(growing, start, centre), np.where(growing, jitter, spread)
    return centre, np.maximum(spread, least_spread)
