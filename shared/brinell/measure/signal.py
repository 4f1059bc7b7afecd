"""A recording with its moments and its spectrum."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft

from brinell.dsp.checks import as_floats
from brinell.dsp.spectra import power_spectrum
from brinell.dsp.statistics import Moments, moments, standardised
from brinell.recording import Recording
from brinell.units import SCALES

MIN_SAMPLES = 256
# Below this speed ISO 20816 looks lower, so the spectrum is taken over longer segments.
SLOW_RPM, _SLOW_SECONDS = 600, 4


@dataclass(frozen=True)
class Signal:
    """A recording with the measures that several checks share, each taken once."""

    recording: Recording
    kept: tuple[bool, ...] = ()
    """For each of the sensor's channels, whether it is here. Empty if all are."""
    is_derived: bool = False
    """The sensor measured velocity, and this is its acceleration."""

    @cached_property
    def width(self) -> int:
        """The sensor's channels, with those that were set aside."""
        return len(self.kept or self.recording.channels)

    @cached_property
    def rows(self) -> list[int]:
        """The place of each channel among the sensor's."""
        return [row for row in range(self.width) if not self.kept or self.kept[row]]

    def only(self, rows: list[int]) -> Signal | None:
        """With just these of the sensor's channels; None for none."""
        if rows == self.rows:
            return self
        if not rows:
            return None
        own = [self.rows.index(row) for row in rows]
        names = tuple(self.recording.channels[index] for index in own)
        kept = tuple(row in rows for row in range(self.width))
        return Signal(replace(self.recording, samples=self.samples[own], channels=names), kept, self.is_derived)

    @cached_property
    def samples(self) -> np.ndarray:
        """In single precision if they came so, as a stream's do."""
        return as_floats(self.recording.samples)

    @cached_property
    def moments(self) -> Moments:
        return moments(self.samples)

    @cached_property
    def standard(self) -> np.ndarray:
        """Each channel with mean 0 and RMS 1, in single precision."""
        return standardised(self.samples, self.moments.mean, self.moments.rms)

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies, and each channel's share of its variance at them, resolved to about 1 Hz."""
        rate = self.recording.sample_rate
        seconds = _SLOW_SECONDS if self.recording.rpm and self.recording.rpm < SLOW_RPM else 1
        length = fft.prev_fast_len(min(len(self.recording), max(MIN_SAMPLES, int(seconds * rate))), real=True)
        return _frequencies(length, rate), power_spectrum(self.standard, length)

    @property
    def unit_scale(self) -> float:
        """From its unit to m/s^2; 1 if the unit is not known."""
        return SCALES[self.recording.unit] if self.recording.unit else 1.0

    def share_below(self, frequencies: np.ndarray, channels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The share of the channels' variance up to each of ``frequencies``, in cycles per sample."""
        return self._cumulative[channels, self._bins(frequencies)]

    def shares_between(self, edges: np.ndarray) -> np.ndarray:
        """``(channels, bands)``: the same from each edge to the next. They must lie a bin apart, and below the last."""
        return np.add.reduceat(self.spectrum[1], self._bins(edges) + 1, axis=1)[:, :-1].astype(np.float64)

    def _bins(self, frequencies: np.ndarray) -> np.ndarray:
        return (frequencies * (self.recording.sample_rate / self.spectrum[0][1])).astype(int)

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.cumsum(self.spectrum[1], axis=1, dtype=np.float64)


@lru_cache(maxsize=64)
def _frequencies(length: int, sample_rate: float) -> np.ndarray:
    return fft.rfftfreq(length, 1 / sample_rate)
