"""What every method's feature extractor has in common."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from brinell.dsp.checks import MAX_CHANNELS
from brinell.dsp.segments import cut_segments
from brinell.dsp.spectra import power_spectrum
from brinell.errors import SignalError
from brinell.machine.bearing import Bearing
from brinell.recording import DEFAULT_WINDOW, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

MIN_WINDOW = 256
MAX_WINDOW = 2**18
# The share of the spectrum that lies safely below any anti-alias filter.
TRUSTED_BAND = 0.8
_MAX_FINE_COLUMNS = 2048
# A spectrum's taper is light, to keep weak lines above noise.
SPECTRUM_TAPER = 0.25
# Windows are transformed together up to this many samples, which fit in a core's cache with their spectra.
_BATCH_SAMPLES = 2**16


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
        window = np.asarray(signal[:, start : start + self.window], np.float64)
        swings = (window.max(axis=1) - window.min(axis=1)).tolist()
        if 0 in swings:
            raise self._flat(swings.index(0), start)
        centred = np.subtract(window, window.sum(axis=1, keepdims=True, dtype=np.float64) / self.window, order="C")
        centred *= 8 / max(swings)
        return centred

    def in_batches(self, starts: np.ndarray, table_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Join the tables of a few windows at a time, so that the work's memory does not grow with the recording."""
        size = max(1, _BATCH_SAMPLES // (self.channels * self.window))
        size -= size % 4 if size > 4 else 0  # SciPy transforms rows in fours.
        if len(starts) <= size:
            return table_of(starts)
        return np.concatenate([table_of(starts[first : first + size]) for first in range(0, len(starts), size)])

    def centred_rows(self, signal: np.ndarray, starts: np.ndarray, taper: np.ndarray | None = None) -> np.ndarray:
        """A batch of centred windows, as `cut_segments` lays them out."""
        rows, flat = cut_segments(signal, starts, _no_taper(self.window) if taper is None else taper)
        if flat >= 0:
            raise self._flat(flat % self.channels, starts[flat // self.channels])
        return rows

    def _flat(self, channel: int, start: int) -> SignalError:
        return SignalError(f"channel {channel + 1} is flat from {start / self.sample_rate:.2f} s")


@lru_cache(maxsize=8)
def _no_taper(length: int) -> np.ndarray:
    return np.ones(length, np.float32)


def trusted_power(window: np.ndarray) -> np.ndarray:
    """One window's power spectrum over the trusted band."""
    n = window.shape[1]
    return power_spectrum(window, n, SPECTRUM_TAPER)[:, 1 : 1 + int(TRUSTED_BAND * n / 2)]


def fine_bands(extractor: Extractor) -> int:
    """Bands for each channel in a fine spectrum: one for each bin, unless that makes too many columns."""
    return min(int(TRUSTED_BAND * extractor.window / 2), _MAX_FINE_COLUMNS // extractor.channels)
