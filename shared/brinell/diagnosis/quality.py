"""Is the machine running, and is the signal fit to be analysed?"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import fft

from brinell.dsp.spectra import power_spectrum
from brinell.dsp.statistics import Moments, moments
from brinell.recording import Recording
from brinell.units import GRAVITY, SCALES

MIN_SAMPLES = 256
# Shares of a channel's samples that sit at its highest or lowest value.
HEAVY_CLIPPING = 0.02
SLIGHT_CLIPPING = 0.0002
# In g RMS: below the first nothing is turning; below the second, white noise alone is the sensor's own.
SILENT, SENSOR_NOISE = 0.002, 0.015
_LARGEST = 1e18


@dataclass(frozen=True)
class Signal:
    """A recording with the measures that several checks share, each taken once."""

    recording: Recording

    @cached_property
    def samples(self) -> np.ndarray:
        return np.require(self.recording.samples, np.float64, ["C", "A", "W"])

    @cached_property
    def moments(self) -> Moments:
        return moments(self.samples)

    @cached_property
    def standard(self) -> np.ndarray:
        """Each channel with mean 0 and RMS 1, in single precision."""
        standard = np.empty(self.samples.shape, np.float32)
        return np.multiply(self.samples - self.moments.mean[:, None], 1 / self.moments.rms[:, None], out=standard)

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies, and each channel's share of its variance at them, resolved to about 1 Hz."""
        rate = self.recording.sample_rate
        seconds = 4 if self.recording.rpm and self.recording.rpm < 600 else 1
        length = fft.prev_fast_len(min(len(self.recording), max(MIN_SAMPLES, int(seconds * rate))), real=True)
        return fft.rfftfreq(length, 1 / rate), power_spectrum(self.standard, length)


def find_unusable(signal: Signal) -> str | None:
    """Name what leaves nothing to measure, if anything."""
    names = signal.recording.channels
    for name, peak in zip(names, (np.abs(signal.moments.mean) + signal.moments.peak).tolist(), strict=True):
        if not peak < _LARGEST:
            return f"Channel {name} has NaN or infinite samples."
    for name, rms in zip(names, signal.moments.rms, strict=True):
        if rms < 1 / _LARGEST:
            return f"Channel {name} is flat: check the sensor and its cable."
    return None


def find_standstill(signal: Signal) -> str | None:
    """Say why the machine seems to have stopped, if it does."""
    if signal.moments.counts.max() < 6.5:
        return "The signal stays within a few steps of the converter."
    if not signal.recording.unit:
        return None
    level = signal.moments.rms.max() * SCALES[signal.recording.unit] / GRAVITY
    if level < SILENT:
        return f"The vibration is only {level:.2g} g RMS."
    if level < SENSOR_NOISE and _is_white(signal.spectrum[1]):
        return f"There is only sensor noise, {level:.2g} g RMS, with no tone in it."
    return None


def find_defect(signal: Signal) -> str | None:
    """Name a fault of the sensor or its wiring in a usable signal, if there is one."""
    recording, measures = signal.recording, signal.moments
    n = len(recording)
    for name, at_limits, repeats in zip(recording.channels, measures.at_limits, measures.repeats, strict=True):
        if repeats > max(n / 20, 64):
            return f"Channel {name} is flat for {repeats / recording.sample_rate:.2g} s: the sensor dropped out."
        if at_limits > HEAVY_CLIPPING * n:
            return f"Channel {name} is heavily clipped ({at_limits / n:.0%} of samples): widen the sensor's range."
    for a, b in combinations(range(len(recording.channels)), 2):
        alike = abs(measures.kurtosis[a] - measures.kurtosis[b]) < 1e-6
        if alike and np.allclose(signal.standard[a], signal.standard[b], atol=1e-5):
            return f"Channels {recording.channels[a]} and {recording.channels[b]} are duplicates: check the wiring."
    # Means over two turns, or a tenth of a second, keep only what is slower than anything the shaft does.
    block = max(2, int(recording.sample_rate * max(0.1, 120 / recording.rpm if recording.rpm else 0)))
    if n >= 4 * block:
        drift = signal.standard[:, : n // block * block].reshape(len(signal.standard), -1, block).mean(axis=2)
        if (shares := drift.var(axis=1)).max() > 0.5:
            return (
                f"Channel {recording.channels[shares.argmax()]} is mostly a low-frequency slope, a sign of a bad "
                "cable, an overload or a sensor that has not settled."
            )
    return None


def remarks(signal: Signal) -> list[str]:
    n = len(signal.recording)
    return [
        f"Channel {name} is slightly clipped, so its peak and kurtosis read low."
        for name, at_limits, counts in zip(
            signal.recording.channels, signal.moments.at_limits, signal.moments.counts, strict=True
        )
        if at_limits >= max(3, SLIGHT_CLIPPING * n) and counts > 100
    ]


def _is_white(power: np.ndarray) -> bool:
    """No line and no resonance stands out below the sensor's filter."""
    audible = power[:, 3 : power.shape[1] // 2]
    return bool((audible.max(axis=1) < 25 * np.median(audible, axis=1)).all())
