"""Envelope spectra in several bands at once, as multiples of their noise floor. There are two views.

Whitening gives every frequency the same size (cepstrum prewhitening; Sawalhi and Randall, 2011). A gear,
shaft or drive tone then counts for a few bins among thousands, while an impact, which lines up the phases
of a whole band, keeps its shape.

But a narrow resonance then counts for as little as a tone. So the plain view leaves each frequency its size, cuts
only the tones down, and takes narrow bands, in which a resonance leads.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from brinell.dsp.jit import jit
from brinell.dsp.spectra import add_power, even_starts, transform_rows, tukey

OVERSAMPLING = 2
# Bands are halves, quarters and eighths of this much of the spectrum; above it lies the sensor's filter.
USABLE = 0.92
_LEVELS = 4
_SHORTEST_SEGMENT = 128
# The shares of a segment, and of its envelope, that are tapered; and what that leaves of a line's amplitude.
_SEGMENT_TAPER, _ENVELOPE_TAPER, _TAPER_GAIN = 0.1, 0.15, 0.93
# The floor is a median over this many resolved bins, among which lines are few.
_FLOOR_BINS = 101
# A plain band is this many times as wide as the fastest rate of interest, and at least this share of the spectrum.
_PLAIN_WIDTH, _NARROWEST_PLAIN = 1.5, 1 / 32
# There a tone is cut down to this many times the median size of the so many bins around it.
_TONE_CEILING, _TONE_BINS = 2.5, 32


class Band(NamedTuple):
    channel: int
    low: float
    high: float
    """In cycles per sample."""


@dataclass(frozen=True)
class EnvelopeSpectra:
    ratios: np.ndarray
    """``(bands, bins)``: power over its local noise floor, averaged over segments. Noise averages 1."""
    floors: np.ndarray
    """That floor, scaled so that a line's excess summed over its bins is its squared depth of modulation."""
    bands: list[Band]
    tones: np.ndarray
    """``(channels, bins)``: the same ratio for the plain spectrum, on the same bins."""
    step: float
    """Cycles per sample from one bin to the next. Lines are resolved `OVERSAMPLING` bins apart."""
    segments: int


# For a recording that is too short to analyse.
NO_SPECTRA = EnvelopeSpectra(np.zeros((0, 0)), np.zeros((0, 0)), [], np.zeros((0, 0)), 1, 1)


def envelope_spectra(signal: np.ndarray, segments: int, top: float) -> EnvelopeSpectra:
    """The whitened view of standardised ``(channels, samples)``, in equal segments, up to ``top`` cycles per sample."""
    cut = _Segments(signal, segments, top)
    # A band narrower than the highest rate of interest cannot show that rate.
    widths = [cut.usable >> level for level in range(_LEVELS) if level == 0 or cut.usable >> level >= cut.lags]
    bank = _Bank(cut, widths)
    tones = np.zeros((cut.channels, OVERSAMPLING * cut.lags), np.float32)
    for fine in cut.spectra(OVERSAMPLING):
        add_power(tones, fine, np.float32(1 / cut.length))
        bank.add(_whiten(fine[: cut.channels], cut.usable + 2))
    return bank.spectra(tones / _floors(tones, cut.median_to_mean))


def plain_envelope_spectra(signal: np.ndarray, segments: int, top: float) -> EnvelopeSpectra:
    """The plain view, on the same bins. It has no `tones`."""
    cut = _Segments(signal, segments, top)
    wanted = max(_PLAIN_WIDTH * cut.lags, _NARROWEST_PLAIN * cut.usable)
    half_bands = max(2, round(2 * cut.usable / wanted))
    bank = _Bank(cut, [cut.usable // half_bands * 2])
    for spectrum in cut.spectra(1):
        bank.add(without_tones(spectrum[: cut.channels]))
    return bank.spectra(NO_SPECTRA.tones)


class _Segments:
    def __init__(self, signal: np.ndarray, count: int, top: float) -> None:
        self._signal, self.channels, n = signal, *signal.shape
        self.count = max(1, min(count, n // _SHORTEST_SEGMENT))
        self.length = 2 * fft.prev_fast_len(n // self.count // 2, real=True)
        self.usable = int(USABLE * self.length / 2)
        self.lags = max(4, min(math.ceil(top * self.length), self.usable * 2 // 3))
        # The median of averaged noise power lies below its mean by about this much.
        self.median_to_mean = 1 / (1 - 1 / (9 * self.count)) ** 3

    def spectra(self, oversampling: int) -> Iterator[np.ndarray]:
        length, taper = self.length, tukey(self.length, _SEGMENT_TAPER)
        for start in even_starts(self._signal.shape[1], length, self.count):
            tapered = transform_rows(self.channels, oversampling * length)
            np.multiply(self._signal[:, start : start + length], taper, out=tapered[: self.channels, :length])
            yield fft.rfft(tapered)


class _Bank:
    """Bands of several widths, in bins, that add up the power of their squared envelopes' lines."""

    def __init__(self, cut: _Segments, widths: list[int]) -> None:
        self._cut, self._widths = cut, widths
        self._lows, self._bands = _bands(cut.channels, cut.length, cut.usable, tuple(widths))
        self._power = np.zeros((len(self._bands), OVERSAMPLING * cut.lags), np.float32)

    def add(self, spectrum: np.ndarray) -> None:
        row = 0
        for width, lows in zip(self._widths, self._lows, strict=True):
            size = fft.next_fast_len(width + self._cut.lags, real=True)  # Room for the square's lines to fold into.
            rows = len(spectrum) * len(lows)
            bands = transform_rows(rows, 2 * size).view(np.complex64)
            _cut_bands(bands, spectrum, lows, width)
            squared = _squared(fft.ifft(bands, overwrite_x=True), tukey(size, _ENVELOPE_TAPER))
            # A modulation of depth d puts (d * size / 2)^2, less the taper's loss, in two bins.
            scale = np.float32(2 / (_TAPER_GAIN * size * math.sqrt(2 * self._cut.count)))
            add_power(self._power[row : row + rows], fft.rfft(squared, overwrite_x=True)[:rows], scale)
            row += rows

    def spectra(self, tones: np.ndarray) -> EnvelopeSpectra:
        cut, floors = self._cut, _floors(self._power, self._cut.median_to_mean)
        return EnvelopeSpectra(
            self._power / floors, floors, self._bands, tones, 1 / (OVERSAMPLING * cut.length), cut.count
        )


@lru_cache(maxsize=256)
def _bands(channels: int, length: int, usable: int, widths: tuple[int, ...]) -> tuple[list[np.ndarray], list[Band]]:
    """Each width's first bins, half a band apart, and all the bands in the order of their rows."""
    lows = [np.arange(0, usable - width + 2, width // 2) for width in widths]
    return lows, [
        Band(channel, low / length, (low + width) / length)
        for width, level in zip(widths, lows, strict=True)
        for channel in range(channels)
        for low in level.tolist()
    ]


@jit
def _whiten(fine: np.ndarray, bins: int) -> np.ndarray:
    phases = np.zeros((len(fine), bins), np.complex64)
    for c in range(len(fine)):
        for i in range(1, bins):
            line = fine[c, np.uint64(OVERSAMPLING * i)]
            inverse = np.float32(1) / np.sqrt(line.real * line.real + line.imag * line.imag + np.float32(1e-30))
            phases[c, i] = complex(line.real * inverse, line.imag * inverse)
    return phases


def without_tones(spectrum: np.ndarray) -> np.ndarray:
    """In place. The bins past the last whole block lie in the sensor's filter."""
    channels, bins = spectrum.shape
    sizes = np.abs(spectrum[:, : bins - bins % _TONE_BINS]).reshape(channels, -1, _TONE_BINS)
    ceilings = np.float32(_TONE_CEILING) * np.sort(sizes)[..., _TONE_BINS // 2, None] + np.float32(1e-20)
    spectrum[:, : bins - bins % _TONE_BINS] *= (ceilings / np.maximum(sizes, ceilings)).reshape(channels, -1)
    return spectrum


@jit
def _cut_bands(cut: np.ndarray, spectrum: np.ndarray, lows: np.ndarray, width: int) -> None:
    for c in range(len(spectrum)):
        for b in range(len(lows)):
            source, target = spectrum[c, lows[b] :], cut[c * len(lows) + b]
            for i in range(width):
                target[i] = source[i]


@jit
def _squared(envelopes: np.ndarray, taper: np.ndarray) -> np.ndarray:
    """The squared envelopes over their means, less 1, tapered and padded with zeros."""
    rows, size = envelopes.shape
    squared = np.zeros((rows, OVERSAMPLING * size), np.float32)
    weight = taper.sum()
    for r in range(rows):
        total = np.float32(1e-30)
        for i in range(size):
            squared[r, i] = envelopes[r, i].real ** 2 + envelopes[r, i].imag ** 2
            total += squared[r, i] * taper[i]
        scale = weight / total
        for i in range(size):
            squared[r, i] = (squared[r, i] * scale - np.float32(1)) * taper[i]
    return squared


def _floors(power: np.ndarray, factor: float) -> np.ndarray:
    """A running median times ``factor``, taken in overlapping blocks and interpolated."""
    resolved = power.shape[1] // OVERSAMPLING
    block = min(_FLOOR_BINS, resolved)
    firsts = even_starts(resolved, block, 1 + 2 * resolved // block)
    blocks = _blocks(power, firsts, block)
    blocks.sort()
    medians = blocks[..., block // 2] * np.float32(factor)
    return _interpolate(medians, OVERSAMPLING * (firsts + block // 2), power.shape[1])


@jit
def _blocks(power: np.ndarray, firsts: np.ndarray, block: int) -> np.ndarray:
    blocks = np.empty((len(power), len(firsts), block), np.float32)
    for r in range(len(power)):
        for b in range(len(firsts)):
            source = power[r, OVERSAMPLING * firsts[b] :]
            for i in range(block):
                blocks[r, b, i] = source[np.uint64(OVERSAMPLING * i)]
    return blocks


@jit
def _interpolate(medians: np.ndarray, places: np.ndarray, bins: int) -> np.ndarray:
    floors = np.empty((len(medians), bins), np.float32)
    for r in range(len(medians)):
        for piece in range(len(places) + 1):
            left, right = max(piece - 1, 0), min(piece, len(places) - 1)
            first = places[left] if piece else 0
            last = places[right] if piece < len(places) else bins
            base = medians[r, left] + np.float32(1e-20)
            slope = (medians[r, right] - medians[r, left]) / np.float32(max(last - first, 1))
            target = floors[r, first:last]
            for i in range(last - first):
                target[i] = base + slope * np.float32(i)
    return floors
