"""Envelope spectra of a whitened signal, in several bands at once, as multiples of their noise floor.

Whitening gives every frequency the same size (cepstrum prewhitening; Sawalhi and Randall, 2011). A gear,
shaft or drive tone then counts for a few bins among thousands, while an impact, which lines up the phases
of a whole band, keeps its shape.
"""

import math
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
    """Analyse standardised ``(channels, samples)`` in equal segments, up to ``top`` cycles per sample."""
    channels, n = signal.shape
    segments = max(1, min(segments, n // _SHORTEST_SEGMENT))
    length = 2 * fft.prev_fast_len(n // segments // 2, real=True)
    usable = int(USABLE * length / 2)
    lags = max(4, min(math.ceil(top * length), usable * 2 // 3))
    # A band narrower than the highest rate of interest cannot show that rate.
    widths = tuple(usable >> level for level in range(_LEVELS) if level == 0 or usable >> level >= lags)
    lows, bands = _bands(channels, length, widths)
    power = np.zeros((len(bands), OVERSAMPLING * lags), np.float32)
    tones = np.zeros((channels, OVERSAMPLING * lags), np.float32)
    for start in even_starts(n, length, segments):
        tapered = transform_rows(channels, OVERSAMPLING * length)
        np.multiply(signal[:, start : start + length], tukey(length, _SEGMENT_TAPER), out=tapered[:channels, :length])
        fine = fft.rfft(tapered)
        add_power(tones, fine, np.float32(1 / length))
        phases = _whiten(fine[:channels], usable + 2)
        row = 0
        for width, level in zip(widths, lows, strict=True):
            size = fft.next_fast_len(width + lags, real=True)  # Room for the square's lines to fold into unseen.
            rows = channels * len(level)
            cut = transform_rows(rows, 2 * size).view(np.complex64)
            _cut_bands(cut, phases, level, width)
            lines = fft.rfft(_squared(fft.ifft(cut, overwrite_x=True), tukey(size, _ENVELOPE_TAPER)), overwrite_x=True)
            # A modulation of depth d puts (d * size / 2)^2, less the taper's loss, in two bins.
            scale = np.float32(2 / (_TAPER_GAIN * size * math.sqrt(2 * segments)))
            add_power(power[row : row + rows], lines[:rows], scale)
            row += rows
    # The median of averaged noise power lies below its mean by about this much.
    median_to_mean = 1 / (1 - 1 / (9 * segments)) ** 3
    floors = _floors(power, median_to_mean)
    tones /= _floors(tones, median_to_mean)
    power /= floors
    return EnvelopeSpectra(power, floors, bands, tones, 1 / (OVERSAMPLING * length), segments)


@lru_cache(maxsize=256)
def _bands(channels: int, length: int, widths: tuple[int, ...]) -> tuple[list[np.ndarray], list[Band]]:
    """Each width's first bins, half a band apart, and all the bands in the order of their rows."""
    lows = [np.arange(0, widths[0] - width + 2, width // 2) for width in widths]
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


@jit
def _cut_bands(cut: np.ndarray, phases: np.ndarray, lows: np.ndarray, width: int) -> None:
    for c in range(len(phases)):
        for b in range(len(lows)):
            source, target = phases[c, lows[b] :], cut[c * len(lows) + b]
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
