"""Kinds of sensor. A model is for one kind, or a slow sensor would narrow the band of all the others."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from brinell.recording import RATE_TOLERANCE

# In Hz. This rate holds the resonances that faults ring, so any faster recording may be brought down to it.
FULL_RATE = 10_000
# Below it, a recording loses little at up to the first of these times the rate, and too much past the second.
_NEAR, _FARTHEST = 2.0, 4.5


class Kind(NamedTuple):
    channels: int
    sample_rate: float

    def __str__(self) -> str:
        return f"{self.channels} channel(s) at {self.sample_rate:,.0f} Hz"

    def serves(self, sensor: Kind) -> bool:
        """Whether a model of this kind can judge that sensor's recordings."""
        return sensor.channels == self.channels and self.sample_rate / sensor.sample_rate <= 1 + RATE_TOLERANCE

    def is_same_as(self, other: Kind) -> bool:
        return self.serves(other) and other.serves(self)

    def learns_from(self, sensor: Kind) -> bool:
        return self._reaches(sensor, _FARTHEST)

    def suits(self, sensor: Kind) -> bool:
        return self._reaches(sensor, _NEAR)

    def _reaches(self, sensor: Kind, ratio: float) -> bool:
        return self.serves(sensor) and (self.sample_rate >= FULL_RATE or sensor.sample_rate <= ratio * self.sample_rate)


def distinct(sensors: Iterable[Kind]) -> list[Kind]:
    """Of those that differ only as clocks do, the slowest."""
    fastest_first = sorted(set(sensors), reverse=True)
    return list({(own.channels, math.log(own.sample_rate) // RATE_TOLERANCE): own for own in fastest_first}.values())


def best_kind(choices: Sequence[Kind], sensors: Sequence[Kind], can_train: Callable[[Kind], bool]) -> Kind:
    """The choice that suits the most recordings, among those that can be trained if any can."""
    ranked = sorted(choices, key=lambda kind: (sum(map(kind.suits, sensors)), kind), reverse=True)
    return next(filter(can_train, ranked), ranked[0])
