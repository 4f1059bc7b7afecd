"""Tones in a Hann-windowed spectrum ``(channels, bins)``: their power above the floor, frequency and phase."""

import numpy as np
from scipy import fft

from brinell.dsp.jit import jit
from brinell.dsp.spectra import transform_rows, tukey

# The window spreads a tone over this many bins on either side.
SPREAD = 2.0
# The floor is read from so many bins beside a tone, a third of the way up their order: other tones may fill the rest.
_FLOOR_BINS = 24
_THIRD_OF_NOISE = float(np.log(1.5))
# The mean's leakage fills the bins below this one.
_FIRST_BIN = 2
# A band's floor is the median of so many of its bins.
_SAMPLED_BINS = 96
_MEDIAN_OF_NOISE = float(np.log(2))


def tone_spectrum(signal: np.ndarray) -> tuple[np.ndarray, int]:
    """Of as many samples as transform fast, and their count. A tone's squared bins add up to its squared RMS."""
    channels, length = len(signal), fft.prev_fast_len(signal.shape[1], real=True)
    window, rows = tukey(length, 1.0), transform_rows(channels, length)
    np.multiply(signal[:, :length], window, out=rows[:channels])
    spectrum = fft.rfft(rows, overwrite_x=True)[:channels]
    spectrum *= np.float32(np.sqrt(16 / 3) / length)
    return spectrum, length


@jit
def read_tones(spectrum: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each range of bins: its highest peak's place and its ratio to the floor; then on each channel the power
    above the floor, the floor of one bin, and the peak's phase in radians.
    """
    count, (channels, bins) = len(lows), spectrum.shape
    places, ratios = np.zeros(count), np.zeros(count)
    powers, floors, phases = np.zeros((count, channels)), np.zeros((count, channels)), np.zeros((count, channels))
    beside = np.empty(_FLOOR_BINS)
    for tone in range(count):
        first = min(max(int(np.ceil(lows[tone])), _FIRST_BIN), bins - 2)
        last = min(max(int(highs[tone]), first), bins - 2)
        best, best_channel = first, 0
        for channel in range(channels):
            row, total = spectrum[channel], 0.0
            for i in range(first, last + 1):
                total += _power(row[i])
                if _power(row[i]) > _power(spectrum[best_channel, best]):
                    best, best_channel = i, channel
            floors[tone, channel] = _floor(row, first, last, beside)
            powers[tone, channel] = max(total - (last - first + 1) * floors[tone, channel], 0.0)
        left, middle, right = np.abs(spectrum[best_channel, best - 1 : best + 2])
        places[tone] = best + 2 * (right - left) / (left + 2 * middle + right + 1e-30)  # Exact for this window.
        is_peak = middle >= max(left, right)
        ratios[tone] = is_peak * middle**2 / (floors[tone, best_channel] + 1e-30)
        for channel in range(channels):
            phases[tone, channel] = np.angle(spectrum[channel, best])
    return places, ratios, powers, floors, phases


@jit
def band_floors(spectrum: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """``(bands, channels)``: the power that each band between those bins would have without its tones."""
    floors = np.empty((len(edges) - 1, len(spectrum)))
    for band in range(len(floors)):
        width = edges[band + 1] - edges[band]
        sampled = np.empty(min(width, _SAMPLED_BINS))
        for channel in range(len(spectrum)):
            for i in range(len(sampled)):
                sampled[i] = _power(spectrum[channel, edges[band] + i * width // len(sampled)])
            floors[band, channel] = width * np.median(sampled) / _MEDIAN_OF_NOISE
    return floors


@jit
def nearest(lines: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of ``lines``, the index of the nearest of ``others`` and its distance. The first wins a tie."""
    indices, distances = np.zeros(len(lines), np.int64), np.full(len(lines), np.inf)
    for line in range(len(lines)):
        for other in range(len(others)):
            distance = abs(others[other] - lines[line])
            if distance < distances[line] - 1e-6:
                indices[line], distances[line] = other, distance
    return indices, distances


@jit
def _power(value: complex) -> float:
    return value.real**2 + value.imag**2


@jit
def _floor(row: np.ndarray, first: int, last: int, ordered: np.ndarray) -> float:
    count, side = 0, len(ordered) // 2
    for step in range(2 * side):
        i = first - 1 - step if step < side else last + 1 + step - side
        if _FIRST_BIN <= i < len(row):
            value, place = _power(row[i]), count
            while place and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place], count = value, count + 1
    return ordered[count // 3] / _THIRD_OF_NOISE if count else 0.0
