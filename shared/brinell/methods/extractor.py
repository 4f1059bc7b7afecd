"""What every method's feature extractor has in common."""

from abc import abstractmethod

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from brinell.bearing import Bearing
from brinell.dsp.checks import MAX_CHANNELS
from brinell.errors import SignalError
from brinell.recording import DEFAULT_WINDOW, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

MIN_WINDOW = 256
MAX_WINDOW = 2**18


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
        self,
        signal: np.ndarray,
        starts: np.ndarray,
        mask: np.ndarray,
        rpm: float | None,
        bearing: Bearing | None,
    ) -> np.ndarray:
        """``(windows, columns)`` float32 for the windows at ``starts``, computing only what ``mask`` keeps.

        ``signal`` is a finite ``(channels, samples)`` array at ``sample_rate``.
        """

    def centred_window(self, signal: np.ndarray, start: int) -> np.ndarray:
        """One window with each channel's mean, which is gravity on a MEMS sensor, removed, and RMS near 1."""
        window = signal[:, start : start + self.window]
        centred = np.ascontiguousarray(window - window.mean(axis=1, keepdims=True), np.float64)
        swing = np.ptp(centred, axis=1)
        if not swing.all():
            raise SignalError(f"channel {swing.argmin() + 1} is flat from {start / self.sample_rate:.2f} s")
        centred *= 8 / swing.max()
        return centred
