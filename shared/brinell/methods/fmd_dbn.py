"""Features of `fmd-dbn`: FMD, the mode of highest kurtosis, its sample entropy and envelope spectrum.

FMD is a method for one channel, so each channel is decomposed by itself and the features are set side by side.
"""

from itertools import compress
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from brinell.dsp.fmd import MAX_BANDS, MAX_FILTER, MIN_FILTER, fmd
from brinell.dsp.sample_entropy import sample_entropy
from brinell.dsp.spectra import band_shares, envelope_spectrum
from brinell.machine.bearing import Bearing
from brinell.methods.extractor import Extractor, fine_bands, trusted_power

SCALES = 20


class FmdDbn(Extractor):
    method: Literal["fmd-dbn"] = "fmd-dbn"
    decompose: bool = True
    """Without, the features are those of the window itself."""
    bands: int = Field(8, ge=1, le=MAX_BANDS)
    modes: int = Field(5, ge=1, le=MAX_BANDS)
    filter_length: int = Field(30, ge=MIN_FILTER, le=MAX_FILTER)
    input_spectrum: bool = True
    """The paper does without it."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.modes > self.bands or 2 * self.filter_length > self.window:
            raise ValueError("FMD needs no more modes than bands, and a filter of at most half the window")
        return self

    def features(self) -> dict[str, int]:
        widths = {"sample_entropy": SCALES, "envelope_spectrum": fine_bands(self) // 4}
        if self.input_spectrum:
            widths["spectrum_fine"] = fine_bands(self)
        return {name: self.channels * width for name, width in widths.items()}

    def extract(
        self, signal: np.ndarray, starts: np.ndarray, mask: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> np.ndarray:
        kept = list(compress(self.features(), mask))
        rows = (self._of_window(self.centred_window(signal, start)) for start in starts)
        return np.array([np.concatenate([row[name].ravel() for name in kept]) for row in rows], np.float32)

    def best_mode(self, channel: np.ndarray) -> np.ndarray:
        if not self.decompose:
            return channel
        return fmd(channel, self.modes, self.bands, self.filter_length).most_impulsive()

    def _of_window(self, window: np.ndarray) -> dict[str, np.ndarray]:
        modes = np.array([self.best_mode(channel) for channel in window])
        # Fault lines lie low, so the bottom quarter of the envelope spectrum is enough.
        lines = envelope_spectrum(modes)[:, 1 : self.window // 8]
        return {
            "sample_entropy": np.array([sample_entropy(mode, scales=SCALES) for mode in modes]),
            "envelope_spectrum": band_shares(lines**2, fine_bands(self) // 4) ** 0.5,
            "spectrum_fine": band_shares(trusted_power(window), fine_bands(self)) ** 0.5,
        }
