"""A point's envelope spectra, averaged in orders across its recordings, so that noise falls and lines stay."""

import math
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, ConfigDict

from brinell.dsp.envelope import OVERSAMPLING, USABLE, Band, EnvelopeSpectra
from brinell.measure.envelope import MIN_TURNS, SEGMENT_TURNS, Envelope

# About so many of the latest recordings count.
MEMORY = 16
# It says something once it holds this many recordings, and twice the shaft turns that one recording needs.
FEWEST_RECORDINGS, FEWEST_TURNS = 4, 2 * MIN_TURNS
# A recording of fewer turns resolves no part from the shaft's harmonics, however many are averaged.
SHORTEST_TURNS = 2.5
# It starts anew for a recording that resolves lines this many times better or worse, or reaches that much less far.
_OTHER_RESOLUTION, _OTHER_REACH = 2.0, 1.25
# A sample rate within this share is the same sensor's.
_SAME_RATE = 0.02
# To stay small it keeps the whole spectrum and its quarters, in cycles per sample, each as a mean over the channels.
_KEPT = USABLE / 2 * np.array([[0, 1], [0, 0.25], [0.25, 0.5], [0.5, 0.75], [0.75, 1]])
# No ratio is stored higher: half precision ends at 65,504.
_HIGHEST = 60_000
# The noise is taken to have fallen by the count of recordings, but at most this many times further than it seems to.
_BENEFIT_OF_DOUBT = 2.0
# This share of a normal distribution lies more than one deviation below its middle.
_ONE_DEVIATION_BELOW = 0.16
# The channel of a band that stands for all of them.
EVERY_CHANNEL = -1


class Average(BaseModel):
    """Plain data: store it with `model_dump_json`."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)

    sample_rate: float = 0
    bins_per_order: float = 0
    recordings: int = 0
    turns: float = 0
    measured: float = 0
    """The share of its recordings whose speed the signal confirmed."""
    noise: float = 1
    """Its variance, as a share of that in one segment of one channel."""
    ratios: bytes = b""
    """``(bands, bins)`` in half precision, little-endian."""
    floors: tuple[float, ...] = ()

    def alone(self, envelope: Envelope, sample_rate: float) -> Average:
        """Of one recording with a speed: on these bins, if it is like those here."""
        spectra, shaft = envelope.spectra, envelope.shaft or 0
        bins_per_order = min(shaft, OVERSAMPLING * SEGMENT_TURNS)
        if self.bins_per_order / _OTHER_RESOLUTION < bins_per_order < self.bins_per_order * _OTHER_RESOLUTION:
            bins_per_order = self.bins_per_order
        step, bins = shaft / bins_per_order, np.arange(spectra.ratios.shape[1], dtype=float)
        kept = _rows_of_the_kept(tuple(spectra.bands))
        places = np.arange(0, bins[-1], step)
        ratios = [np.interp(places, bins, spectra.ratios[rows].sum(axis=0)) / len(rows) for rows in kept]
        return Average(
            sample_rate=sample_rate,
            bins_per_order=bins_per_order,
            recordings=1,
            turns=shaft / OVERSAMPLING * spectra.segments,
            measured=envelope.is_measured,
            # Channels share part of their noise, so they count by their root.
            noise=1 / (spectra.segments * math.sqrt(spectra.bands[-1].channel + 1)),
            ratios=_packed(np.array(ratios)),
            floors=tuple(step * float(spectra.floors[rows, len(bins) // 3].sum()) / len(rows) for rows in kept),
        )

    @property
    def is_ready(self) -> bool:
        return self.recordings >= FEWEST_RECORDINGS and self.turns >= FEWEST_TURNS

    def envelope(self, rpm: float) -> Envelope:
        """As if of one recording at that speed."""
        ratios, bin_hz = self._table, rpm / 60 / self.bins_per_order
        segments = max(1, int(min(1 / self.noise, _BENEFIT_OF_DOUBT * _segments_by_spread(ratios))))
        floors = np.repeat(np.array(self.floors, np.float32)[:, None], ratios.shape[1], axis=1)
        bands = [Band(EVERY_CHANNEL, low, high) for low, high in _KEPT.tolist()]
        spectra = EnvelopeSpectra(ratios, floors, bands, ratios[:0], bin_hz / self.sample_rate, segments)
        return Envelope(spectra, bin_hz, self.bins_per_order, is_measured=self.measured > 0.5)

    def joined(self, latest: Average) -> Average:
        """With one recording more. One of another sensor, or with other bins, starts it anew."""
        if latest.bins_per_order != self.bins_per_order or abs(self.sample_rate / latest.sample_rate - 1) > _SAME_RATE:
            return latest
        old, new = self._table, latest._table
        bins, weight = min(old.shape[1], new.shape[1]), 1 / min(self.recordings + 1, MEMORY)
        if max(old.shape[1], new.shape[1]) > _OTHER_REACH * bins:
            return latest
        blended = {
            "recordings": self.recordings + 1,
            "turns": self.turns + latest.turns,
            "measured": self.measured + weight * (latest.measured - self.measured),
            "noise": (1 - weight) ** 2 * self.noise + weight**2 * latest.noise,
            "ratios": _packed(old[:, :bins] + weight * (new[:, :bins] - old[:, :bins])),
            "floors": tuple(a + weight * (b - a) for a, b in zip(self.floors, latest.floors, strict=True)),
        }
        return self.model_copy(update=blended)

    @property
    def _table(self) -> np.ndarray:
        return np.frombuffer(self.ratios, "<f2").reshape(len(_KEPT), -1).astype(np.float32)


@lru_cache(maxsize=256)
def _rows_of_the_kept(bands: tuple[Band, ...]) -> list[np.ndarray]:
    """One for each channel. Where the spectra have no quarters, the nearest band stands in for one."""
    misfits = np.abs(np.array([band[1:] for band in bands]) - _KEPT[:, None]).sum(axis=2)
    return [np.flatnonzero(np.isclose(misfit, misfit.min())) for misfit in misfits]


def _segments_by_spread(ratios: np.ndarray) -> float:
    """How many independent spectra the smoothest band looks the mean of. A burst that is sent again adds none.

    Lines only stretch the upper tail, so the lower one tells.
    """
    bins = ratios.shape[1]
    low, middle = np.sort(ratios)[:, [int(_ONE_DEVIATION_BELOW * bins), bins // 2]].T
    return float((middle**2 / ((middle - low) ** 2 + 1e-6)).max()) - 1


def _packed(ratios: np.ndarray) -> bytes:
    return np.minimum(ratios, _HIGHEST).astype("<f2").tobytes()
