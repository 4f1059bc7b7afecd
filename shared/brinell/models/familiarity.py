"""Is a recording like the training data of the label that it was given?

A classifier that keeps a few features cannot tell: any machine may fall among them by chance. So this
compares the outline of the spectrum, whatever the method and the mask.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy import fft

from brinell.dsp.jit import jit
from brinell.dsp.spectra import add_power, band_shares, tukey
from brinell.methods.extractor import TRUSTED_BAND

BANDS = 24
_SEGMENT = 256
_SEGMENTS = 96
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
        return distance(seen, np.array(self.outlines[label])) <= self.radius

    def quirks_of(self, seen: np.ndarray) -> dict[str, float]:
        """Those of the machine that has this outline, each with its highest score."""
        near = (own for own in self.confirmed if distance(seen, np.array([own.outline])) <= own.radius)
        return dict(sorted((quirk for own in near for quirk in own.quirks.items()), key=lambda quirk: quirk[1]))


def outline(signal: np.ndarray) -> np.ndarray:
    """Each channel's band levels in dB about their mean, with valleys deeper than 30 dB filled."""
    power = np.zeros((len(signal), int(TRUSTED_BAND * _SEGMENT / 2)), np.float32)
    segments = _segments(np.require(signal, np.float64, ["C", "A", "W"]), tukey(_SEGMENT, 1.0))
    add_power(power, fft.rfft(segments), np.float32(1))
    levels = 10 * np.log10(band_shares(power[:, 1:], BANDS) + 1e-3)
    return (levels - levels.mean(axis=1, keepdims=True)).ravel()


@jit
def _segments(signal: np.ndarray, taper: np.ndarray) -> np.ndarray:
    """Evenly spread, the channels in turn; each centred, tapered and scaled into the range of single precision."""
    count = signal.shape[1] // _SEGMENT
    chosen = range(0, count, 1 + count // _SEGMENTS)
    segments = np.empty((len(chosen) * len(signal), _SEGMENT), np.float32)
    for c in range(len(signal)):
        energy = 1e-300
        for value in signal[c]:
            energy += value * value
        scale = 1000 / np.sqrt(energy)
        for number, place in enumerate(chosen):
            source, target, mean = signal[c, place * _SEGMENT :], segments[number * len(signal) + c], 0.0
            for i in range(_SEGMENT):
                mean += source[i] / _SEGMENT
            for i in range(_SEGMENT):
                target[i] = (source[i] - mean) * scale * taper[i]
    return segments


def distance(one: np.ndarray, others: np.ndarray) -> float:
    """To the nearest of ``others``."""
    return float(np.sqrt(((others - one) ** 2).mean(axis=1).min()))
