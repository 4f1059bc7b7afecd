"""One run of a simulated machine: its clock, its shaft's angle, and how a force reaches the sensor."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from brinell.units import GRAVITY

NOISE = 0.03  # g RMS
# A sensor's filter removes a tone above this many cycles per sample.
AUDIBLE = 0.45
# In mm/s RMS. No tone of a sound machine is stronger.
SOUND_VELOCITY = 1.0


def in_g(velocity: float, hz: float) -> float:
    """The peak of a tone of that many mm/s RMS."""
    return velocity / 1000 * 2 * math.pi * hz * math.sqrt(2) / GRAVITY


def wave(cycles: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """A cosine for each of the ``peaks``, which are complex for their phases."""
    angle, peaks = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32), peaks.astype(np.complex64)[:, None]
    return peaks.real * np.cos(angle) - peaks.imag * np.sin(angle)


@dataclass(frozen=True)
class Run:
    machine: np.random.Generator
    """Draws what is the same in every take."""
    chance: np.random.Generator
    """Draws what is not."""
    sample_rate: float
    turns: np.ndarray
    """The shaft's, at each sample."""

    @property
    def time(self) -> np.ndarray:
        return np.arange(len(self.turns)) / self.sample_rate

    @property
    def shaft_hz(self) -> float:
        return self._hz(self.turns)

    def of(self, machine: np.random.Generator) -> Run:
        return replace(self, machine=machine)

    def noise(self) -> np.ndarray:
        return NOISE * self.chance.standard_normal(len(self.turns))

    def tone(self, cycles: np.ndarray, amplitude: float) -> np.ndarray:
        """Of a sound machine, with its own size and phase on each axis."""
        amplitude = min(amplitude, in_g(SOUND_VELOCITY, self._hz(cycles)))
        sizes, phases = self.machine.uniform(0.3, 1, (3, 1)), self.machine.random((3, 1))
        is_audible = len(cycles) > 1 and np.diff(cycles).max() < AUDIBLE
        return wave(cycles, is_audible * amplitude * sizes[:, 0] * np.exp(2j * np.pi * (phases[:, 0] - 0.25)))

    def impulses(self, struck: np.ndarray, strength: np.ndarray) -> np.ndarray:
        """A force that strikes when the shaft has made those turns."""
        return np.bincount(np.searchsorted(self.turns, struck), strength, len(self.turns))

    def resonance(self, hz: tuple[float, float], damping: tuple[float, float]) -> np.ndarray:
        """The response ``(3, frequencies)`` of one that is drawn from those ranges, heard unequally by the axes."""
        ratio = fft.rfftfreq(self._padded, 1 / self.sample_rate) / self.machine.uniform(*hz)
        zeta = self.machine.uniform(*damping)
        return self.machine.uniform(2, 6, (3, 1)) * (2 * zeta * ratio) / (1 - ratio**2 + 2j * zeta * ratio)

    def through(self, response: np.ndarray, force: np.ndarray) -> np.ndarray:
        return fft.irfft(response * fft.rfft(force, self._padded), self._padded)[:, : len(self.turns)]

    def _hz(self, cycles: np.ndarray) -> float:
        return float(cycles[-1] - cycles[0]) * self.sample_rate / (len(cycles) - 1) if len(cycles) > 1 else 0

    @property
    def _padded(self) -> int:
        return fft.next_fast_len(len(self.turns), real=True)
