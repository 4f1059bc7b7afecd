"""Velocity in mm/s RMS, from a signal's spectrum."""

import numpy as np

from brinell.dsp.jit import jit
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.measure.signal import SLOW_RPM, Signal
from brinell.recording import Recording

TOP_HZ = 1000
SHAFT_ORDERS = 3
# A sensor's filter starts to cut at about this share of its rate.
_PASSED = 0.4
# It takes this many cycles of the band's lowest frequency to resolve it.
_LOWEST_CYCLES = 2
# Anything shorter gets no velocity at all.
_MIN_SECONDS = 0.2
# The window spreads a tone over this many bins on either side.
_SPREAD_BINS = 2


def overall_velocity(signal: Signal) -> list[float] | None:
    """Of each channel, from 10 to 1,000 Hz, or from 2 Hz on a slow machine."""
    return band_velocity(signal) if _has_velocity(signal.recording) else None


def band_velocity(signal: Signal) -> list[float]:
    """The same; with no unit, as if the samples were in m/s^2."""
    step, lowest = signal.spectrum[0][1], _lowest_hz(signal.recording)
    # One bin lower, so that a tone at the very edge keeps the part of it that the window spreads.
    return _in_bands(signal, [(max(lowest - 1.01 * step, lowest / 2), TOP_HZ + 0.5)])[:, 0].tolist()


def order_velocity(signal: Signal, rpm: float | None) -> list[list[float]] | None:
    """For each channel, at once, twice and three times the shaft speed, as far as the spectrum resolves them."""
    recording = signal.recording
    if not rpm or not _has_velocity(recording):
        return None
    shaft, spread = rpm / 60, _SPREAD_BINS * signal.spectrum[0][1]
    if shaft < 2 * spread:
        return None
    bands = []
    for hz in (order * shaft for order in range(1, SHAFT_ORDERS + 1)):
        reach = min(spread + NAMEPLATE_ERROR * hz, shaft / 2)
        if hz <= _PASSED * recording.sample_rate:
            bands.append((hz - reach, hz + reach))
    return _in_bands(signal, bands).tolist() if bands else None


def line_velocity(signal: Signal, hz: float) -> float:
    """Of a line at that frequency, above the floor on either side, on the channel where it is strongest."""
    reach = _SPREAD_BINS * signal.spectrum[0][1]
    if not _has_velocity(signal.recording) or not 4 * reach < hz < _PASSED * signal.recording.sample_rate:
        return 0
    bands = [(hz + (side - 1) * reach, hz + (side + 1) * reach) for side in (-2, 0, 2)]
    below, line, above = _in_bands(signal, bands).T ** 2
    return float(np.sqrt((line - np.maximum(below, above)).max(initial=0)))


def partial_band(recording: Recording) -> str | None:
    """Why the recording holds only a part of the overall velocity's band, if so."""
    lowest = _lowest_hz(recording)
    if _PASSED * recording.sample_rate < TOP_HZ:
        return f"A rate of {recording.sample_rate:g} Hz covers only part of the band from {lowest} to {TOP_HZ:,} Hz"
    if recording.seconds < _LOWEST_CYCLES / lowest:
        return f"The recording is too short to reach down to {lowest} Hz"
    return None


def _has_velocity(recording: Recording) -> bool:
    return bool(recording.unit) and recording.seconds >= _MIN_SECONDS


def _lowest_hz(recording: Recording) -> int:
    return 2 if recording.rpm and recording.rpm < SLOW_RPM else 10


def _in_bands(signal: Signal, bands: list[tuple[float, float]]) -> np.ndarray:
    """``(channels, bands)``. The bands are in Hz."""
    frequencies, shares = signal.spectrum
    return _integrate(shares, frequencies, np.array(bands), 1000 * signal.unit_scale * signal.moments.rms)


@jit
def _integrate(shares: np.ndarray, frequencies: np.ndarray, bands: np.ndarray, rms: np.ndarray) -> np.ndarray:
    levels = np.empty((len(shares), len(bands)))
    for band in range(len(bands)):
        first, last = np.searchsorted(frequencies, bands[band, 0]), np.searchsorted(frequencies, bands[band, 1])
        for channel in range(len(shares)):
            power = 0.0
            for i in range(first, last):
                power += shares[channel, i] / (2 * np.pi * frequencies[i]) ** 2
            levels[channel, band] = rms[channel] * np.sqrt(power)
    return levels
