"""The plain spectrum of a whole recording, at its finest, and the tones and the floor in it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brinell.dsp.envelope import USABLE
from brinell.dsp.tones import SPREAD, band_floors, read_tones, tone_spectrum

# A peak is a tone from this many times the floor's power.
SIGNIFICANT = 15.0
# Two tones are told apart from this many bins.
RESOLVED = 2.5
# A speed that wanders smears a tone by this share of its frequency, either way.
SMEAR = 0.004
# The floor is kept in bands with these edges, in cycles per sample.
FLOOR_EDGES = USABLE / 2 * np.array([0, 1, 2, 4, 6, 8, 10, 12]) / 12
# A tone that does not stand out may still have the power of so many bins of the floor.
_HIDDEN_BINS = 4
# A tone has this many times the power of its highest bin.
_WINDOW_BINS = 1.5


class Tone(NamedTuple):
    """With no unit, sizes are as if the samples were in m/s^2."""

    hz: float
    ratio: float
    """Of its power to the floor's."""
    velocities: list[float]
    """In mm/s RMS, on each channel. All 0 unless it is significant."""
    velocity: float
    """On its strongest channel."""
    noise: float
    """The velocity that the floor could hide, or of a peak that is not significant."""
    phases: list[float]
    """In radians."""

    def scaled(self, factor: float) -> Tone:
        if factor == 1:
            return self
        velocities = [factor * velocity for velocity in self.velocities]
        return Tone(self.hz, self.ratio, velocities, factor * self.velocity, self.noise, self.phases)

    @property
    def acceleration(self) -> float:
        """In m/s^2 RMS."""
        return self.velocity * 2 * math.pi * self.hz / 1000

    @property
    def hidden_acceleration(self) -> float:
        """Its `noise`, in m/s^2 RMS."""
        return self.noise * 2 * math.pi * self.hz / 1000


class Tones:
    def __init__(self, samples: np.ndarray, sample_rate: float, rms: np.ndarray) -> None:
        """``samples`` have a mean of 0, and each channel is in multiples of its ``rms``."""
        self._spectrum, length = tone_spectrum(samples)
        self._rate, self._rms = sample_rate, rms
        self.bin_hz = self._rate / length
        self.top_hz = USABLE / 2 * self._rate

    def at(self, hz: np.ndarray, room: np.ndarray | float = math.inf) -> list[Tone]:
        """Each as far from its frequency as a tone has power, but no further than its ``room``, in Hz."""
        return self.read(hz, np.minimum(SPREAD * self.bin_hz + SMEAR * hz, room))

    def read(self, hz: np.ndarray, reach: np.ndarray) -> list[Tone]:
        """Each is all that lies within its reach. Both are in Hz."""
        ranges = (hz - reach) / self.bin_hz, (hz + reach) / self.bin_hz
        places, ratios, powers, floors, phases = read_tones(self._spectrum, *ranges)
        scale = self._rms * (1000 / (2 * np.pi * self.bin_hz) / places)[:, None]
        heard, is_a_tone = np.sqrt(powers) * scale, ((ratios >= SIGNIFICANT) & (hz < self.top_hz))[:, None]
        velocities = heard * is_a_tone
        noises = np.maximum(np.sqrt(_HIDDEN_BINS * floors) * scale, heard - velocities).max(axis=1)
        columns = places * self.bin_hz, ratios, velocities, velocities.max(axis=1), noises, phases
        return list(map(Tone, *(column.tolist() for column in columns), strict=True))

    def peak(self, hz: float, share: float) -> Tone | None:
        """The highest within that share of the frequency, or within a bin, if it is significant."""
        [tone] = self.read(np.array([hz]), np.array([max(share * hz, self.bin_hz)]))
        return tone if tone.velocity else None

    def accelerations(self, first: int) -> np.ndarray:
        """Each channel's spectrum from that bin on. A peak is its tone's RMS in m/s^2."""
        return np.abs(self._spectrum[:, first:]) * (math.sqrt(_WINDOW_BINS) * self._rms[:, None])

    @cached_property
    def floors(self) -> list[float]:
        """In m/s^2 RMS, on the strongest channel, between each two of `FLOOR_EDGES`."""
        edges = (FLOOR_EDGES * self._rate / self.bin_hz).astype(np.int64) + 1
        return (np.sqrt(band_floors(self._spectrum, edges)) * self._rms).max(axis=1).tolist()
