"""What every method's feature extractor has in common."""

from abc import abstractmethod

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from brinell.dsp.checks import MAX_CHANNELS
from brinell.dsp.spectra import power_spectrum
from brinell.errors import SignalError
from brinell.machine.bearing import Bearing
from brinell.recording import DEFAULT_WINDOW, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

MIN_WINDOW = 256
MAX_WINDOW = 2**18
# The share of the spectrum that lies safely below any anti-alias filter.
TRUSTED_BAND = 0.8
_MAX_FINE_COLUMNS = 2048


class Extractor(BaseModel):
    """All the settings that turn samples into features. A bundle stores them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: str
    sample_rate: float = Field(ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)
    channels: int = Field(ge=1, le=MAX_CHANNELS)
    window: int = Field(DEFAULT_WINDOW, ge=MIN_WINDOW, le=MAX_WINDOW)

    @abstractmethod
    def features(self) -> dict[str, int]:
        """Each feature's name and its number of columns. A mask has one entry per feature."""

    @abstractmethod
    def extract(
        self, signal: np.ndarray, starts: np.ndarray, mask: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> np.ndarray:
        """``(windows, columns)`` float32 for the windows at ``starts``, computing only what ``mask`` keeps.

        ``signal`` is a finite ``(channels, samples)`` array at ``sample_rate``.
        """

    def assumption(self, mask: np.ndarray, rpm: float | None, bearing: Bearing | None) -> str | None:
        """A sentence on what `extract` took for granted in place of a missing speed or bearing, if anything."""
        return None

    def centred_window(self, signal: np.ndarray, start: int) -> np.ndarray:
        """One window with each channel's mean, which is gravity on a MEMS sensor, removed, and RMS near 1."""
        window = signal[:, start : start + self.window]
        swings = (window.max(axis=1) - window.min(axis=1)).tolist()
        if 0 in swings:
            raise SignalError(f"channel {swings.index(0) + 1} is flat from {start / self.sample_rate:.2f} s")
        centred = np.subtract(window, window.sum(axis=1, keepdims=True, dtype=np.float64) / self.window, order="C")
        centred *= 8 / max(swings)
        return centred


def trusted_power(window: np.ndarray) -> np.ndarray:
    """One window's power spectrum over the trusted band. The taper is light, to keep weak lines above noise."""
    n = window.shape[1]
    return power_spectrum(window, n, 0.25)[:, 1 : 1 + int(TRUSTED_BAND * n / 2)]


def fine_bands(extractor: Extractor) -> int:
    """Bands for each channel in a fine spectrum: one for each bin, unless that makes too many columns."""
    return min(int(TRUSTED_BAND * extractor.window / 2), _MAX_FINE_COLUMNS // extractor.channels)
