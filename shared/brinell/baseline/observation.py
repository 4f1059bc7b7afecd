"""What a baseline keeps of one recording."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from brinell.dsp.envelope import USABLE
from brinell.measure.signal import Signal

# Band edges, in cycles per sample.
EDGES = USABLE / 2 * np.array([0, 1 / 48, 1 / 24, *np.arange(1, 13) / 12])
# The order in which release 0.1.0 listed the sizes.
_LISTED_SIZES = ("inner_race", "outer_race", "ball", "cage")


class Observation(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    levels: list[list[float] | None]
    """For each channel, in dB: each band's power, then the kurtosis. None if the channel was set aside."""
    shares: dict[str, float]
    """The share of the vibration that each tested mode makes."""
    tones: dict[str, float] = {}
    """The levels that the detectors gave, in dB."""
    recording: str | None = None
    time: float | None = None
    rpm: float | None = None
    """Only if the signal itself gave it."""
    has_impacts: bool = False
    """Periodic or not, that no mode accounts for."""

    @field_validator("shares", mode="before")
    @classmethod
    def _by_name(cls, shares: Any) -> Any:
        """Release 0.1.0 stored a list, with 0 for a part that was not tested."""
        if isinstance(shares, list):
            return {name: share for name, share in zip(_LISTED_SIZES, shares, strict=True) if share}
        return shares


def band_decibels(signal: Signal) -> np.ndarray:
    """``(channels, bands + 1)``: each band's power, then the kurtosis."""
    power = (signal.shares_between(EDGES) + 1e-12) * (signal.moments.rms[:, None] * signal.unit_scale) ** 2
    return 10 * np.log10(np.concatenate([power, signal.moments.kurtosis[:, None]], axis=1))


def as_levels(signal: Signal, decibels: np.ndarray) -> list[list[float] | None]:
    """Its `band_decibels`, as `Observation.levels` has them."""
    by_row = dict(zip(signal.rows, decibels.round(2).tolist(), strict=True))
    return [by_row.get(row) for row in range(signal.width)]


def in_decibels(levels: dict[str, float]) -> dict[str, float]:
    return {name: round(20 * math.log10(max(level, 1e-12)), 1) for name, level in levels.items()}


def overall(levels: np.ndarray) -> np.ndarray:
    """All bands together, in dB. The last axis is a channel's levels."""
    return 10 * np.log10((10 ** (levels[..., :-1] / 10)).sum(axis=-1))
