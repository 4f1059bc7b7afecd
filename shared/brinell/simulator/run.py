"""One run of a simulated machine: its clock, its shaft's angle, and how a force reaches the sensor."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

NOISE = 0.03  # g RMS
# A sensor's filter removes a tone above this many cycles per sample.
_AUDIBLE = 0.45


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

    def noise(self) -> np.ndarray:
        return NOISE * self.chance.standard_normal(len(self.turns))

    def tone(self, cycles: np.ndarray, amplitude: float) -> np.ndarray:
        """With its own size and phase on each axis."""
        sizes, phases = self.machine.uniform(0.3, 1, (3, 1)), self.machine.random((3, 1))
        is_audible = len(cycles) > 1 and np.diff(cycles).max() < _AUDIBLE
        return is_audible * amplitude * sizes * np.sin(2 * np.pi * (cycles + phases))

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

    @property
    def _padded(self) -> int:
        return fft.next_fast_len(len(self.turns), real=True)
