"""Families of equally spaced lines in envelope spectra. Frequencies here are in bins."""

import math
from dataclasses import dataclass

import numpy as np

from brinell.dsp.envelope import OVERSAMPLING, Band, EnvelopeSpectra
from brinell.dsp.jit import jit

HARMONICS = 3
# Minus the log of the chance that noise does as well, for the first line and for the rest together.
SIGNIFICANT = 8.0
# Healthy machines show significant lines too. A clear family either modulates its band this deeply,
DEEP = 0.55
# or its harmonics tower this far over the floor (their geometric mean) with at least a shallow depth.
TOWERING, SHALLOW = 25.0, 0.25
# The best of many bands flatters a recording by this share, over the number of segments that were averaged.
FLATTERY = 0.3
# A band counts for a family's depth if the first line there is this high, plus the second over the segments.
STANDING, STANDING_UNAVERAGED = 3, 7
# A harmonic or a sideband is seen from this many times the noise floor.
VISIBLE = 4
# Below this many bins, a line is lost in the leakage of the envelope's mean.
_LOWEST = 3.0 * OVERSAMPLING
# A first line below this ratio is not worth trying.
_WORTH_TRYING = 2
# A defect that comes and goes has lines this broad, as a share of its frequency.
_LINE_WIDTH = 0.012
# A line's leakage is taken out this many times over, as far as this many bins, if it exceeds the floor by this much.
_LEAK_MARGIN, _LEAK_REACH, _LEAKING = 4, 10 * OVERSAMPLING, 2


@dataclass(frozen=True)
class Comb:
    frequency: float
    band: Band
    ratios: list[float]
    """Of each harmonic to the noise floor."""
    sidebands: list[float]
    """The same for the first harmonic's lower and upper sideband, if it should have any."""
    significance: float
    """How far it is from what noise does; 1 at the threshold."""
    depths: np.ndarray
    """The depth of modulation in every band."""
    depth: float
    """The largest among the bands where the first line stands out."""
    segments: int

    @property
    def is_significant(self) -> bool:
        return self.significance >= 1

    @property
    def has_sidebands(self) -> bool:
        return min(self.sidebands, default=0) >= VISIBLE

    @property
    def sideband_share(self) -> float:
        """The lower sideband of the two, as a share of the first line; at most 1."""
        return min((min(self.sidebands) - 1) / max(self.ratios[0] - 1, 1), 1) if self.has_sidebands else 0

    @property
    def strength(self) -> float:
        """What families compete by. The first line counts twice."""
        return math.log(max(self.ratios[0], 1) * self._product)

    @property
    def size(self) -> float:
        """How far it is from what healthy machines show; 1 at the threshold."""
        height = self._product ** (1 / HARMONICS)
        size = max(self.depth / DEEP, min(height / TOWERING, self.depth / SHALLOW))
        return size / (1 + FLATTERY / self.segments)

    @property
    def score(self) -> float:
        return min(self.size, self.significance)

    @property
    def is_clear(self) -> bool:
        return self.score >= 1

    @property
    def _product(self) -> float:
        return math.prod(max(ratio, 1) for ratio in self.ratios)


class Remainder:
    """What is left of envelope spectra while families of lines are taken out of them."""

    def __init__(self, spectra: EnvelopeSpectra) -> None:
        self._spectra = spectra
        self._ratios = spectra.ratios
        self.bins = self._ratios.shape[1]

    def strongest(self, low: float, high: float, sideband: float = 0) -> Comb | None:
        """The best comb in any band whose first line lies between ``low`` and ``high``."""
        row, frequency = _best_comb(self._ratios, max(low, _LOWEST), min(high, self.bins - 1.0))
        if row < 0:
            return None
        segments = self._spectra.segments
        ratios = [self._at(row, harmonic * frequency) for harmonic in range(1, HARMONICS + 1)]
        sidebands = [self._at(row, frequency + side * sideband) for side in (-1, 1)] if sideband else []
        support = sum(map(self._surprise, ratios[1:])) + min(map(self._surprise, sidebands), default=0)
        significance = min(self._surprise(ratios[0]), support) / SIGNIFICANT
        depths = _depths(self._ratios, self._spectra.floors, frequency)
        is_standing = self._ratios[:, round(frequency)] >= min(ratios[0], STANDING + STANDING_UNAVERAGED / segments)
        band, depth = self._spectra.bands[row], float(depths[is_standing].max())
        return Comb(frequency, band, ratios, sidebands, significance, depths, depth, segments)

    def remove(
        self, frequency: float, smear: float, *, harmonics: float = math.inf, spacing: float = 0, sidebands: int = 0
    ) -> None:
        """Take out a family with its leakage, and its sidebands if they have a ``spacing``. ``smear`` is a share."""
        carriers = np.arange(1, min(self.bins / frequency, harmonics) + 1)[:, None] * frequency
        lines = carriers + spacing * np.arange(-sidebands, sidebands + 1) if spacing else carriers
        widths = np.broadcast_to(smear * carriers, lines.shape)
        if self._ratios is self._spectra.ratios:
            self._ratios = self._ratios.copy()
        _subtract(self._ratios, np.abs(lines).ravel(), widths.flatten())

    def _at(self, row: int, frequency: float) -> float:
        return float(self._ratios[row, round(frequency)]) if 0 < frequency < self.bins - 1 else 0.0

    def _surprise(self, ratio: float) -> float:
        return _surprise(ratio, self._spectra.segments)


def has_a_line(spectra: EnvelopeSpectra, low: float = _LOWEST, high: float = math.inf) -> bool:
    """Whether any bin in that range is high enough to start a significant family. It spares a search."""
    near = spectra.ratios[:, round(low) : round(min(high, spectra.ratios.shape[1])) + 1]
    return _surprise(float(near.max(initial=0)), spectra.segments) >= SIGNIFICANT


def _surprise(ratio: float, segments: int) -> float:
    """Chernoff's bound for the mean of exponential noise powers."""
    return segments * (ratio - 1 - math.log(ratio)) if ratio > 1 else 0.0


@jit
def _best_comb(ratios: np.ndarray, low: float, high: float) -> tuple[int, float]:
    """Slip moves all harmonics in proportion, so one frequency places them all. The first line counts twice."""
    rows, bins = ratios.shape
    best, best_row, best_frequency = 0.0, -1, 0.0
    for row in range(rows):
        line = ratios[row]
        for first in range(round(low), round(high) + 1):
            if line[first] < _WORTH_TRYING and best > 0:
                continue
            for third in range(-1, 2):
                frequency = first + third / 3
                strength = max(line[first], 1.0) ** 2
                for harmonic in range(2, HARMONICS + 1):
                    place = int(harmonic * frequency + 0.5)
                    strength *= max(line[place], 1.0) if place < bins else 1.0
                if strength > best:
                    best, best_row, best_frequency = strength, row, frequency
    return best_row, best_frequency


@jit
def _depths(ratios: np.ndarray, floors: np.ndarray, frequency: float) -> np.ndarray:
    """In each band, from the excess over the floor within the width of each line."""
    width = max(OVERSAMPLING, int(_LINE_WIDTH * frequency))
    depths = np.zeros(len(ratios))
    for row in range(len(ratios)):
        excess = 0.0
        for harmonic in range(1, HARMONICS + 1):
            centre = round(harmonic * frequency)
            for i in range(centre - width, min(centre + width + 1, ratios.shape[1])):
                excess += (ratios[row, i] - 1) * floors[row, i]
        depths[row] = math.sqrt(max(excess, 0.0))
    return depths


@jit
def _subtract(ratios: np.ndarray, lines: np.ndarray, widths: np.ndarray) -> None:
    """Remove the leakage that a line of the measured height would have, but never go below the floor."""
    reach = _LEAK_REACH
    leak = np.empty(2 * reach + 1, np.float32)
    before = np.empty((len(lines), len(ratios)), np.float32)
    for n in range(len(lines)):
        before[n] = ratios[:, min(round(lines[n]), ratios.shape[1] - 1)]
    for n in range(len(lines)):
        line, width, centre = lines[n], widths[n], round(lines[n])
        if not 0 < centre < ratios.shape[1] - 1:
            continue
        first, last = max(centre - reach, 0), min(centre + reach + 1, ratios.shape[1])
        for i in range(first, last):
            distance = max(abs(i - line) - width, 1e-3) / OVERSAMPLING
            leak[i - first] = _LEAK_MARGIN / (math.pi * distance) ** 2
        for row in range(len(ratios)):
            height = before[n, row] - np.float32(1)
            if height > _LEAKING:
                near = ratios[row, first:last]
                for i in range(last - first):
                    near[i] = max(near[i] - height * leak[i], min(near[i], np.float32(1)))
