"""Is a recording like the training data of the label that it was given?

A classifier that keeps a few features cannot tell: any machine may fall among them by chance. So this
compares the outline of the spectrum, whatever the method and the mask.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict

from brinell.dsp.spectra import band_shares, power_spectrum
from brinell.methods.extractor import TRUSTED_BAND

BANDS = 24
_SEGMENT = 256
_SEGMENTS = 96


class Familiarity(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    outlines: dict[str, list[list[float]]]
    """For each label, outlines that cover its training recordings."""
    radius: float
    """In dB RMS."""

    def covers(self, signal: np.ndarray, label: str) -> bool:
        return distance(outline(signal), np.array(self.outlines[label])) <= self.radius


def outline(signal: np.ndarray) -> np.ndarray:
    """Each channel's band levels in dB about their mean, with valleys deeper than 30 dB filled."""
    count = signal.shape[1] // _SEGMENT
    segments = signal[:, : count * _SEGMENT].reshape(len(signal), count, _SEGMENT)[:, :: 1 + count // _SEGMENTS]
    centred = segments - segments.mean(axis=2, keepdims=True)
    power = power_spectrum(centred.reshape(-1, _SEGMENT), _SEGMENT).reshape(*segments.shape[:2], -1).sum(axis=1)
    levels = 10 * np.log10(band_shares(power[:, 1 : int(TRUSTED_BAND * _SEGMENT / 2)], BANDS) + 1e-3)
    return (levels - levels.mean(axis=1, keepdims=True)).ravel()


def distance(one: np.ndarray, others: np.ndarray) -> float:
    """To the nearest of ``others``."""
    return float(np.sqrt(((others - one) ** 2).mean(axis=1).min()))
