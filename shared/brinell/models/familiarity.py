"""Is a recording like the training data of the label that it was given?

A classifier that keeps a few features cannot tell: any machine may fall among them by chance. So this
compares the outline of the spectrum, whatever the method and the mask.
"""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from brinell.dsp.bands import band_levels, packed_spectra
from brinell.dsp.jit import jit
from brinell.dsp.segments import cut_segments
from brinell.dsp.spectra import tukey
from brinell.methods.extractor import TRUSTED_BAND

BANDS = 24
_SEGMENT = 256
_SEGMENTS = 96
_BINS = int(TRUSTED_BAND * _SEGMENT / 2) - 1
# Among quirks: strong impacts that have no name. The others are modes.
IMPACTS = "impacts"


class Confirmed(BaseModel):
    """A recording that a person has confirmed as healthy, though the detectors had their doubts."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    outline: list[float]
    radius: float
    """In dB RMS. What lies within it is taken for the same machine."""
    quirks: dict[str, float]
    """What the detectors saw, with its score."""


class Familiarity(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    outlines: dict[str, list[list[float]]]
    """For each label, outlines that cover its training recordings."""
    radius: float
    """In dB RMS."""
    confirmed: list[Confirmed] = Field([], exclude_if=lambda confirmed: not confirmed)

    def covers(self, seen: np.ndarray, label: str) -> bool:
        return _nearest(seen, self.outlines[label]) <= self.radius

    def quirks_of(self, seen: np.ndarray) -> dict[str, float]:
        """Those of the machine that has this outline, each with its highest score."""
        near = (own for own in self.confirmed if _nearest(seen, [own.outline]) <= own.radius)
        return dict(sorted((quirk for own in near for quirk in own.quirks.items()), key=lambda quirk: quirk[1]))


def outline(signal: np.ndarray) -> np.ndarray:
    """Each channel's band levels in dB about their mean, with valleys deeper than 30 dB filled."""
    channels, count = len(signal), signal.shape[1] // _SEGMENT
    starts = np.arange(0, count * _SEGMENT, (1 + count // _SEGMENTS) * _SEGMENT)
    rows, _ = cut_segments(signal, starts, tukey(_SEGMENT, 1.0), by_channel=True)
    return _decibels(band_levels(packed_spectra(rows), channels, _BINS, BANDS))


@jit
def _decibels(levels: np.ndarray) -> np.ndarray:
    channels, bands = levels.shape
    found = np.empty(channels * bands)
    for c in range(channels):
        mean = 0.0
        for b in range(bands):
            found[c * bands + b] = 10 * math.log10(levels[c, b] + 1e-3)
            mean += found[c * bands + b] / bands
        for b in range(bands):
            found[c * bands + b] -= mean
    return found


def distance(one: np.ndarray, others: np.ndarray) -> float:
    """To the nearest of ``others``."""
    return float(np.sqrt(((others - one) ** 2).mean(axis=1).min()))


def _nearest(one: np.ndarray, others: Sequence[list[float]]) -> float:
    """`distance` for stored outlines. Making an array of them would take longer than all of this."""
    levels = one.tolist()
    return min(math.dist(levels, other) for other in others) / math.sqrt(len(levels))
