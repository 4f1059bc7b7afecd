"""Is the machine running, and is the signal fit to be analysed?"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from brinell.dsp.statistics import variance_of_means
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.measure.signal import Signal
from brinell.measure.velocity import SHAFT_ORDERS, band_velocity
from brinell.units import GRAVITY, VELOCITY_SCALES

# Shares of a channel's samples that sit at its highest or lowest value.
HEAVY_CLIPPING = 0.02
SLIGHT_CLIPPING = 0.0002
# In g RMS: below the first nothing is turning; below the second, white noise alone is the sensor's own.
SILENT, SENSOR_NOISE = 0.002, 0.015
# In mm/s RMS, the same for a sensor of velocity.
SILENT_VELOCITY = 0.1
# A channel that swings over fewer steps of its converter than this shows nothing of the machine.
FEW_STEPS = 6.5
# With an RMS below this many steps, a channel can often be at its highest or lowest value without being clipped.
COARSE_STEPS = 3.0
# A tone has this many times the power of the floor, and a floor is flat if its parts differ by less than the second.
_TONE, _FLAT_FLOOR = 25, 4
_LARGEST = 1e18


@dataclass(frozen=True)
class Defect:
    text: str
    is_clipping: bool = False


def find_unusable(signal: Signal) -> dict[int, Defect]:
    """The channels that leave nothing to measure, by row."""
    defects, measures = {}, signal.moments
    peaks = (np.abs(measures.mean) + measures.peak).tolist()
    for row, name, peak, rms in zip(signal.rows, signal.recording.channels, peaks, measures.rms, strict=True):
        if not peak < _LARGEST:
            defects[row] = Defect(f"Channel {name} has more than a few NaN or infinite samples.")
        elif rms < 1 / _LARGEST:
            defects[row] = Defect(f"Channel {name} is flat: check the sensor and its cable.")
    return defects


def find_standstill(signal: Signal) -> str | None:
    """Say why the machine seems to have stopped, if it does."""
    if signal.is_derived:
        velocity = max(band_velocity(signal))
        return f"The vibration is only {velocity:.2g} mm/s RMS." if velocity < SILENT_VELOCITY else None
    if signal.moments.counts.max() < FEW_STEPS or _is_converter_noise(signal):
        return "The signal stays within a few steps of the converter."
    if not signal.recording.unit:
        return None
    level = signal.moments.rms.max() * signal.unit_scale / GRAVITY
    if level < SILENT:
        return f"The vibration is only {level:.2g} g RMS."
    if level < SENSOR_NOISE and _is_white(signal.spectrum[1]):
        return f"There is only sensor noise, {level:.2g} g RMS, with no tone in it."
    return None


def is_faint(signal: Signal) -> bool:
    """There is only the sensor's own noise, and perhaps tones that a neighbour sends through the floor."""
    if not signal.recording.unit or signal.moments.rms.max() * signal.unit_scale / GRAVITY >= SENSOR_NOISE:
        return False
    floors = np.array([np.median(part, axis=1) for part in np.array_split(_audible(signal.spectrum[1]), 8, axis=1)])
    return bool((floors.max(axis=0) < _FLAT_FLOOR * floors.min(axis=0)).all())


def has_tone_of(signal: Signal, rpm: float) -> bool:
    """At one of the first orders of that speed."""
    frequencies, power = signal.spectrum
    orders = frequencies[:, None] / (rpm / 60) / np.arange(1, SHAFT_ORDERS + 1)
    is_near = (np.abs(orders - 1) <= NAMEPLATE_ERROR + frequencies[1] / (rpm / 60) / 2).any(axis=1)
    return bool((power[:, is_near].max(axis=1, initial=0) > _TONE * np.median(_audible(power), axis=1)).any())


def find_defects(signal: Signal) -> dict[int, Defect]:
    """Faults of the sensor or its wiring in usable channels, by row."""
    recording, measures = signal.recording, signal.moments
    n, coarse, drift = len(recording), _is_coarse(signal), _drift(signal)
    defects = {}
    for index, (row, name) in enumerate(zip(signal.rows, recording.channels, strict=True)):
        at_limits, repeats = measures.at_limits[index], measures.repeats[index]
        if measures.counts[index] < FEW_STEPS:
            defects[row] = Defect(f"Channel {name} stays within a few steps of the converter.")
        elif repeats > max(n / 20, 64):
            seconds = repeats / recording.sample_rate
            defects[row] = Defect(f"Channel {name} is flat for {seconds:.2g} s: the sensor dropped out.")
        elif drift[index] > 0.5 and recording.unit not in VELOCITY_SCALES:  # Slow noise is large in a velocity.
            defects[row] = Defect(
                f"Channel {name} is mostly a low-frequency slope, a sign of a bad cable, an overload or a sensor "
                "that has not settled."
            )
        elif at_limits > HEAVY_CLIPPING * n and not coarse[index]:
            text = f"Channel {name} is heavily clipped ({at_limits / n:.0%} of samples): widen the sensor's range."
            defects[row] = Defect(text, is_clipping=True)
    for a, b in combinations(range(len(recording.channels)), 2):
        alike = abs(measures.kurtosis[a] - measures.kurtosis[b]) < 1e-6
        if alike and np.allclose(signal.standard[a], signal.standard[b], atol=1e-5):
            text = f"Channel {recording.channels[b]} duplicates {recording.channels[a]}: check the wiring."
            defects.setdefault(signal.rows[b], Defect(text))
    return defects


def remarks(signal: Signal) -> list[str]:
    n = len(signal.recording)
    return [
        f"Channel {name} is slightly clipped, so its peak and kurtosis read low."
        for name, at_limits, counts in zip(
            signal.recording.channels, signal.moments.at_limits, signal.moments.counts, strict=True
        )
        if at_limits >= max(3, SLIGHT_CLIPPING * n) and counts > 100
    ]


def _is_coarse(signal: Signal) -> np.ndarray:
    """For each channel, whether it moves by only a few steps of the converter."""
    measures = signal.moments
    return measures.rms < COARSE_STEPS * measures.step


def _is_converter_noise(signal: Signal) -> bool:
    """Every channel is coarse and white, and one hardly leaves its last digit or two."""
    measures = signal.moments
    idle = (measures.rms < measures.step) | (measures.at_limits > HEAVY_CLIPPING * len(signal.recording))
    return bool(_is_coarse(signal).all() and idle.any() and _is_white(signal.spectrum[1]))


def _drift(signal: Signal) -> np.ndarray:
    """Each channel's share of variance that is slower than anything the shaft does."""
    recording = signal.recording
    # Means over two turns, or a tenth of a second, keep only that.
    block = max(2, int(recording.sample_rate * max(0.1, 120 / recording.rpm if recording.rpm else 0)))
    if len(recording) // block < 4:
        return np.zeros(len(recording.channels))
    return variance_of_means(signal.standard, block)


def _is_white(power: np.ndarray) -> bool:
    """No line and no resonance stands out below the sensor's filter."""
    audible = _audible(power)
    return bool((audible.max(axis=1) < _TONE * np.median(audible, axis=1)).all())


def _audible(power: np.ndarray) -> np.ndarray:
    return power[:, 3 : power.shape[1] // 2]
