"""Envelope spectra of a whitened signal, in several bands at once, as multiples of their noise floor.

Whitening gives every frequency the same size (cepstrum prewhitening; Sawalhi and Randall, 2011). A gear,
shaft or drive tone then counts for a few bins among thousands, while an impact, which lines up the phases
of a whole band, keeps its shape.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft

from brinell.dsp.jit import jit
from brinell.dsp.spectra import tukey

OVERSAMPLING = 2
# Bands are halves, quarters and eighths of this much of the spectrum; above it lies the sensor's filter.
USABLE = 0.92
_LEVELS = 4
_SHORTEST_SEGMENT = 128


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


def envelope_spectra(signal: np.ndarray, segments: int, top: float) -> EnvelopeSpectra:
    """Analyse ``(channels, samples)``, mean removed, in equal segments, up to ``top`` cycles per sample."""
    channels, n = signal.shape
    segments = max(1, min(segments, n // _SHORTEST_SEGMENT))
    length = 2 * fft.prev_fast_len(n // segments // 2, real=True)
    usable = int(USABLE * length / 2)
    lags = max(4, min(math.ceil(top * length), usable * 2 // 3))
    bins = OVERSAMPLING * lags
    # A band narrower than the highest rate of interest cannot show that rate.
    widths = [usable >> level for level in range(_LEVELS) if level == 0 or usable >> level >= lags]
    lows = [np.arange(0, usable - width + 2, width // 2) for width in widths]
    bands = [
        Band(channel, low / length, (low + width) / length)
        for width, level in zip(widths, lows, strict=True)
        for channel in range(channels)
        for low in level.tolist()
    ]
    power = np.zeros((len(bands), bins), np.float32)
    tones = np.zeros((channels, bins), np.float32)
    for start in np.linspace(0, n - length, segments).astype(int):
        tapered = signal[:, start : start + length].astype(np.float32) * tukey(length, 0.1)
        fine = fft.rfft(tapered, OVERSAMPLING * length)
        _add_power(tones, fine, np.float32(1 / np.abs(tapered).max(initial=1e-30)))
        phases = _whiten(fine[:, : OVERSAMPLING * (usable + 2) : OVERSAMPLING])
        row = 0
        for width, level in zip(widths, lows, strict=True):
            size = fft.next_fast_len(width + lags, real=True)  # Room for the square's lines to fold into unseen.
            envelopes = fft.ifft(_cut_bands(phases, level, width, size), overwrite_x=True)
            lines = fft.rfft(_squared(envelopes, tukey(size, 0.15)), overwrite_x=True)
            # A modulation of depth d puts (d * size / 2)^2, less the taper's loss, in two bins.
            _add_power(power[row : row + len(lines)], lines, np.float32(2 / (0.93 * size * math.sqrt(2 * segments))))
            row += len(lines)
    # The median of averaged noise power lies below its mean by about this much.
    median_to_mean = 1 / (1 - 1 / (9 * segments)) ** 3
    floors = _floors(power) * np.float32(median_to_mean)
    tones /= _floors(tones) * np.float32(median_to_mean)
    return EnvelopeSpectra(power / floors, floors, bands, tones, 1 / (OVERSAMPLING * length), segments)


@jit
def _whiten(spectrum: np.ndarray) -> np.ndarray:
    phases = np.zeros(spectrum.shape, np.complex64)
    for c in range(len(spectrum)):
        for i in range(1, spectrum.shape[1]):
            re, im = np.float64(spectrum[c, i].real), np.float64(spectrum[c, i].imag)
            inverse = 1 / math.sqrt(re * re + im * im + 1e-300)
            phases[c, i] = complex(re * inverse, im * inverse)
    return phases


@jit
def _cut_bands(phases: np.ndarray, lows: np.ndarray, width: int, size: int) -> np.ndarray:
    cut = np.zeros((len(phases) * len(lows), size), np.complex64)
    for c in range(len(phases)):
        for b in range(len(lows)):
            source, target = phases[c, lows[b] :], cut[c * len(lows) + b]
            for i in range(width):
                target[i] = source[i]
    return cut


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


@jit
def _add_power(power: np.ndarray, lines: np.ndarray, scale: np.float32) -> None:
    for r in range(len(power)):
        for i in range(power.shape[1]):
            power[r, i] += (lines[r, i].real * scale) ** 2 + (lines[r, i].imag * scale) ** 2


def _floors(power: np.ndarray) -> np.ndarray:
    """A running median, taken in overlapping blocks of some 100 resolved bins and interpolated."""
    resolved = power[:, ::OVERSAMPLING]
    block = min(101, resolved.shape[1])
    firsts = np.linspace(0, resolved.shape[1] - block, 1 + 2 * resolved.shape[1] // block).astype(int)
    medians = np.sort(np.take(resolved, firsts[:, None] + np.arange(block), axis=1))[..., block // 2]
    return _interpolate(np.ascontiguousarray(medians), OVERSAMPLING * (firsts + block // 2), power.shape[1])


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
