"""The machine's frame, through which slow forces reach the sensor's horizontal, vertical and axial axes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brinell.simulator.run import AUDIBLE, Run, in_g, wave

# Each axis has a resonance of its own, which lifts a tone by up to the gain and turns its phase.
_LOWEST_HZ, _HIGHEST_HZ, _DAMPING, _GAIN = 10, 300, (0.06, 0.2), (0.2, 1.2)


class Push(NamedTuple):
    order: float
    """In cycles for each turn of the sensor's shaft."""
    velocities: np.ndarray
    """On each axis, complex for its phase."""


@dataclass(frozen=True)
class Frame:
    run: Run
    hz: np.ndarray
    damping: np.ndarray
    gain: np.ndarray

    @classmethod
    def drawn(cls, run: Run, build: np.random.Generator) -> Frame:
        hz = _LOWEST_HZ * (_HIGHEST_HZ / _LOWEST_HZ) ** build.random(3)
        return cls(run, hz, build.uniform(*_DAMPING, 3), build.uniform(*_GAIN, 3))

    def shake(self, pushes: Iterable[Push], velocity: float, clock: np.ndarray | None = None) -> np.ndarray:
        """In g. Together they have that many mm/s RMS on the strongest axis. They keep time with the ``clock``."""
        run, turns = self.run, self.run.turns if clock is None else clock
        heard = [Push(order, sizes * self._response(order * run.shaft_hz)) for order, sizes in pushes]
        scale = velocity / np.sqrt(sum(np.abs(sizes) ** 2 for _, sizes in heard)).max()
        samples = np.zeros((3, len(turns)))
        for order, sizes in heard:
            if order * run.shaft_hz < AUDIBLE * run.sample_rate:
                samples += wave(order * turns, in_g(scale, order * run.shaft_hz) * sizes)
        return samples

    def _response(self, hz: float) -> np.ndarray:
        ratio = hz / self.hz
        return 1 + self.gain * 2j * self.damping * ratio / (1 - ratio**2 + 2j * self.damping * ratio)


def any_way(build: np.random.Generator, *sizes: float) -> np.ndarray:
    """Those sizes on the three axes, in any phase."""
    return np.array(sizes) * np.exp(2j * np.pi * build.random(3))


def going_round(build: np.random.Generator) -> np.ndarray:
    """A force that turns with the shaft. A frame is stiffer vertically."""
    vertical = build.uniform(0.35, 1) * np.exp(1j * build.normal(np.pi / 2, 0.2))
    return np.array([1, vertical, build.uniform(0.03, 0.3)]) * np.exp(2j * np.pi * build.random())
