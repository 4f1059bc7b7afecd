"""What a family of lines looks like beside its neighbours, in the band where it stands out most."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from brinell.dsp.envelope import OVERSAMPLING
from brinell.measure.combs import HARMONICS, Comb, Remainder
from brinell.measure.envelope import Envelope

# A family stands out from a slower one whose other harmonics have at most this share of its height.
STANDING_OUT = 1 / 3
# Neighbours are sought at these spacings, in orders. Nearer ones are a family's own, interleaved with the shaft's.
_NEAREST, _FARTHEST = 0.1, 0.9
# Sidebands are those within this share of their spacing, and have faded so many spacings away.
_SIDEBAND_REACH, _FADED = 0.06, 4
# What the best pair of neighbours reaches in the noise of one segment, summed over the harmonics.
_CHANCE_PAIR = 1.5
# The lines of a slower family that count, by their distance in its harmonics.
_MEMBERS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
# A line is resolved from another this many bins away.
_RESOLVED = 1.5 * OVERSAMPLING


class Crowding(NamedTuple):
    """How high a family's neighbours stand on both sides, as a share of its own height."""

    foreign: float
    """Those that cannot be its own."""
    all: float


@dataclass(frozen=True)
class Character:
    """Frequencies are in bins. Heights are the power above the noise floor, as multiples of it."""

    comb: Comb
    envelope: Envelope

    @property
    def order(self) -> float:
        return self.comb.frequency / self._shaft

    def at_its_true_rate(self) -> Character:
        """Impacts three times a turn that differ in strength make lines at every order, and tower at every third."""
        for multiple in (3, 2):
            line = multiple * self.comb.frequency
            comb = Remainder(self.envelope.spectra).strongest(line - 1, line + 1)
            faster = Character(comb, self.envelope) if comb and comb.is_significant else None
            if faster and fmean(faster.among_harmonics(multiple, nearest=1)) <= STANDING_OUT:
                return faster
        return self

    @cached_property
    def overtones(self) -> tuple[float, float]:
        """The power of the second and third harmonic over the first's. A swell has next to none, an impact much."""
        floors = self.envelope.spectra.floors[self._row].take(self._carriers.round().astype(int), mode="clip")
        first, second, third = np.maximum(self._heights(self._carriers), 0) * floors
        return float(second / (first + 1e-12)), float(third / (first + 1e-12))

    def sidebands(self, low: float, high: float) -> float:
        """The best pair between those spacings, in orders, as a share of the family's own height."""
        spacings = np.arange(round(low * self._shaft) - 1, round(high * self._shaft) + 2)
        return self._best_pair(spacings[spacings > _RESOLVED + 1])

    def crowding(self, own_spacing: float) -> Crowding:
        """At any spacing but that of its own sidebands, which is given in orders."""
        spacings = np.arange(round(max(_NEAREST * self._shaft, _RESOLVED)), round(_FARTHEST * self._shaft))
        multiples = spacings / (own_spacing * self._shaft)
        is_own = np.abs(multiples / np.maximum(multiples.round(), 1) - 1) < _SIDEBAND_REACH
        beyond = self.beyond_sidebands(own_spacing) if own_spacing < _FARTHEST else 0
        # The shaft's sidebands of its other harmonics fall between, by the fraction of its order or twice that.
        fractions = np.array([-2, -1, 1, 2])[:, None] * self.comb.frequency % self._shaft
        may_be_own = (np.abs(spacings - fractions) < OVERSAMPLING).any(axis=0)
        foreign = max(self._best_pair(spacings[~may_be_own & ~is_own]), beyond)
        return Crowding(foreign, max(foreign, self._best_pair(spacings[may_be_own & ~is_own])))

    @property
    def undergrowth(self) -> float:
        """The usual height of the nearby lines of a slower family of which it is a harmonic, as a share of its own."""
        slowest = max(_NEAREST * self._shaft, _RESOLVED)
        spacings = self.comb.frequency / np.arange(math.ceil(self.order / _FARTHEST), self.comb.frequency / slowest)
        members = self._heights(self._carriers[:, None] + spacings[:, None, None] * _MEMBERS).sum(axis=1)
        return float(np.median(members, axis=1).max(initial=0) / max(self._heights(self._carriers).sum(), 1))

    @property
    def shadow(self) -> float:
        """How many times higher the shaft's nearest harmonics stand than its own lines."""
        beside = (self._carriers / self._shaft).round() * self._shaft
        return float(self._heights(beside).sum() / max(self._heights(self._carriers).sum(), 1))

    def beyond_sidebands(self, spacing: float) -> float:
        """How high lines stand where sidebands of that spacing, in orders, have faded. A forest goes on there."""
        return self.sidebands(*(_FADED * spacing * (1 + side * _SIDEBAND_REACH) for side in (-1, 1)))

    def among_harmonics(self, whole: int, nearest: int) -> list[float]:
        """For a family at a ``whole`` order: how high the shaft's other harmonics stand round each of its lines, from
        ``nearest`` orders away on. As shares of those lines, the lowest first.
        """
        distances = np.arange(min(nearest, whole // 2), whole // 2 + 1) * self.comb.frequency / whole
        others = self._heights(self._carriers[:, None] + np.r_[-distances, distances])
        return sorted(np.median(others, axis=1) / np.maximum(self._heights(self._carriers), 1))

    def share_in(self, other: Envelope) -> float:
        """Its lines' height in other spectra with the same bands and bins, as a share of that here."""
        there = Character(self.comb, other)._heights(self._carriers).sum()
        return float((there + HARMONICS) / (self._heights(self._carriers).sum() + HARMONICS))

    def _best_pair(self, spacings: np.ndarray) -> float:
        below, above = (self._heights(self._carriers[:, None] + side * spacings) for side in (-1, 1))
        pairs = np.sqrt(np.maximum(below, 0) * np.maximum(above, 0)).sum(axis=0)
        by_chance = _CHANCE_PAIR / math.sqrt(self.comb.segments)
        return float(max(pairs.max(initial=0) - by_chance, 0) / max(self._heights(self._carriers).sum(), 1))

    def _heights(self, places: np.ndarray) -> np.ndarray:
        ratios, bins = self.envelope.spectra.ratios[self._row], places.round().astype(int)
        return np.where((bins >= _RESOLVED) & (bins < len(ratios)), ratios.take(bins, mode="clip") - 1, 0)

    @cached_property
    def _row(self) -> int:
        return self.envelope.spectra.bands.index(self.comb.band)

    @cached_property
    def _carriers(self) -> np.ndarray:
        return np.arange(1, HARMONICS + 1) * self.comb.frequency

    @property
    def _shaft(self) -> float:
        return self.envelope.shaft or self.comb.frequency
