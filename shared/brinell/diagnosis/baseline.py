"""A point's own normal: learned once for each speed range, then frozen until a repair resets it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from pydantic import BaseModel, ConfigDict

from brinell.dsp.envelope import USABLE
from brinell.machine.bearing import PARTS, Part
from brinell.measure.families import Findings
from brinell.measure.quality import Signal
from brinell.units import SCALES

DEFAULT_RECORDINGS = 20
SPEED_RANGE = 0.05
MAX_RANGES = 64
# A band has departed when it is this many deviations, and at least this many dB, above or below its usual level.
DEVIATIONS, RISE, FALL = 5.0, 3.0, 10.0
# A smaller rise is enough to name a part whose lines have grown too.
EARLY_RISE = 1.0
# This far below the usual level, on every channel, the machine is off.
STANDSTILL = 18.0
# Band edges as shares of the usable spectrum.
_EDGES = np.array([0, 1 / 48, 1 / 24, *np.arange(1, 13) / 12])


class Observation(BaseModel):
    """What a baseline keeps of one recording."""

    model_config = ConfigDict(allow_inf_nan=False)

    levels: list[list[float] | None]
    """For each channel, in dB: each band's power, then the kurtosis. None if the channel was set aside."""
    shares: list[float]
    """For each part, the root of the share of the vibration that is modulated at its rate."""
    recording: str | None = None


@dataclass(frozen=True)
class Comparison:
    change: float
    """In dB, of the band that is furthest out."""
    where: str
    departed: bool
    risen: bool
    """Some band is above its usual level, if only a little."""
    grown: list[Part]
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
                table[:, row] = _centre_and_spread(np.array(history), 0.1, 1.5)
        return table[0], table[1]

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        return _centre_and_spread(np.array([seen.shares for seen in self.observations]), 0.005, 0.05)

    @cached_property
    def rms(self) -> np.ndarray:
        """Of each channel, in m/s^2 if the unit is known."""
        return np.sqrt((10 ** (self._levels[0][:, :-1] / 10)).sum(axis=1))

    def unlearned(self, signal: Signal) -> list[str]:
        """Those of its channels for which there is no usual level."""
        usual = self.rms[signal.rows]
        return [name for name, rms in zip(signal.recording.channels, usual, strict=True) if math.isnan(rms)]

    def is_standstill(self, signal: Signal) -> bool:
        shares = signal.moments.rms * unit_scale(signal) / self.rms[signal.rows]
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
        usual, scatter = self._shares
        return Comparison(
            change=float(change[channel, band]),
            where=f"{where} on channel {channels[rows[channel]]}",
            departed=bool(excess.max() > 1),
            risen=bool((change > np.maximum(DEVIATIONS * spread, EARLY_RISE)).any()),
            grown=[part for part, grew in zip(PARTS, seen.shares > usual + 3 * scatter, strict=True) if grew],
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
        """The nearest range that fits, or a new one that `learn` will keep."""
        recording = signal.recording
        blank = Normal(
            rpm=rpm,
            sample_rate=recording.sample_rate,
            channels=signal.width,
            has_unit=recording.unit is not None,
            needed=self.needed,
        )

        def distance(normal: Normal) -> float:
            same_sensor = (normal.channels, normal.has_unit) == (blank.channels, blank.has_unit)
            if not same_sensor or abs(normal.sample_rate / blank.sample_rate - 1) > 0.02:
                return math.inf
            return abs(math.log(normal.rpm / rpm)) if normal.rpm and rpm else 0 if normal.rpm == rpm else math.inf

        nearest = min(self.ranges, key=distance, default=blank)
        return nearest if distance(nearest) <= SPEED_RANGE else blank

    def learn(self, normal: Normal, seen: Observation) -> None:
        if not normal.observations:
            if len(self.ranges) >= MAX_RANGES:
                return
            self.ranges.append(normal)
        normal.observations.append(seen)

    def freeze(self) -> None:
        """Stop learning, and judge by what there is."""
        self.frozen = True
        for normal in self.ranges:
            normal.needed = len(normal.observations)


def unit_scale(signal: Signal) -> float:
    return SCALES[signal.recording.unit] if signal.recording.unit else 1.0


def observe(signal: Signal, findings: Findings, recording_id: str | None) -> Observation:
    frequencies, shares = signal.spectrum
    below = np.cumsum(shares, axis=1, dtype=np.float64)
    per_cycle = signal.recording.sample_rate / frequencies[1]
    bands = np.diff(below[:, (_EDGES * USABLE / 2 * per_cycle).astype(int)], axis=1)
    power = (bands + 1e-12) * (signal.moments.rms[:, None] * unit_scale(signal)) ** 2
    channels, lows, highs = np.fromiter(chain(*findings.spectra.bands), float).reshape(-1, 3).T
    ends = (np.array([lows, highs]) * per_cycle).astype(int)
    held = np.diff(below[channels.astype(int), ends], axis=0)[0]
    # In a wide band, a weak part's modulation would be credited with the energy of the whole band.
    held *= highs - lows < 1.01 * (highs - lows).min(initial=1)
    decibels = (10 * np.log10(np.c_[power, signal.moments.kurtosis])).round(2).tolist()
    by_row = dict(zip(signal.rows, decibels, strict=True))
    return Observation(
        levels=[by_row.get(row) for row in range(signal.width)],
        shares=[
            round(math.sqrt((held * findings.parts[p].depths ** 2).max()), 4) if p in findings.parts else 0
            for p in PARTS
        ],
        recording=recording_id,
    )


def _centre_and_spread(history: np.ndarray, least_spread: float, growth: float) -> tuple[np.ndarray, np.ndarray]:
    """Median and robust deviation along the first axis.

    What rose steadily, by more than ``growth``, while it was being learned is anchored where it
    started: a growing fault must not become the normal.
    """
    n = len(history)
    centre = np.median(history, axis=0)
    spread = 1.4826 * np.median(np.abs(history - centre), axis=0)
    if n >= 8:
        earlier, later = np.triu_indices(n, 1)
        start, end = np.median(history[: n // 4], axis=0), np.median(history[-(n // 4) :], axis=0)
        growing = (np.sign(history[later] - history[earlier]).mean(axis=0) > 0.6) & (end - start > growth)
        jitter = 1.05 * np.median(np.abs(np.diff(history[: n // 2], axis=0)), axis=0)
        centre, spread = np.where(growing, start, centre), np.where(growing, jitter, spread)
    return centre, np.maximum(spread, least_spread)
