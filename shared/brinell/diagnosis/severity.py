"""Overall levels, and the zones of ISO 20816-3."""

import numpy as np

from brinell.diagnosis.schema import Indicators, Zone
from brinell.machine.nameplate import MachineClass
from brinell.measure.quality import Signal
from brinell.measure.screening import Screening
from brinell.recording import Recording
from brinell.units import SCALES

# The A/B, B/C and C/D boundaries in mm/s RMS, as commonly quoted; the standard itself was not consulted.
ZONE_LIMITS: dict[MachineClass, tuple[float, float, float]] = {
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
}
_ZONES: tuple[Zone, ...] = ("A", "B", "C", "D")
_GOOD_ZONES = ("A", "B")
_TOP_HZ = 1000
# A sensor's filter starts to cut at about 0.4 of its rate.
_FULL_BAND_RATE = 2.5 * _TOP_HZ
# It takes this many cycles of the band's lowest frequency to resolve it.
_LOWEST_CYCLES = 2
# Anything shorter gets no velocity at all.
_MIN_SECONDS = 0.2


def rate_severity(
    signal: Signal, screening: Screening, machine_class: MachineClass | None
) -> tuple[list[Indicators], list[str]]:
    """The levels of a running machine, and sentences on what they cannot show."""
    clipped, recording = screening.clipped, signal.recording
    levels = indicators(signal, machine_class, is_lower_bound=clipped is not None)
    if clipped and signal is screening.sound:  # The axis that clips may well be the one that shakes most.
        levels += [level for level in indicators(clipped, machine_class, is_lower_bound=True) if level.iso_zone]
    if not recording.unit:
        return levels, ["The unit is not known, so there is no velocity and no ISO zone."] if machine_class else []
    cause = _partial_band(recording) or (clipped and "A channel is clipped")
    if not cause or levels[0].velocity_rms is None:
        return levels, []
    return levels, [f"{cause}, so the velocity is a lower bound: it can show a bad ISO zone, but not a good one."]


def indicators(signal: Signal, machine_class: MachineClass | None, *, is_lower_bound: bool = False) -> list[Indicators]:
    is_lower_bound = is_lower_bound or _partial_band(signal.recording) is not None

    def provable_zone(velocity: float | None) -> Zone | None:
        found = zone(velocity, machine_class) if machine_class and velocity is not None else None
        return None if is_lower_bound and found in _GOOD_ZONES else found

    measures = signal.moments
    return [
        Indicators(
            channel=name,
            rms=rms,
            peak=peak,
            crest_factor=peak / rms,
            kurtosis=kurtosis,
            velocity_rms=velocity,
            iso_zone=provable_zone(velocity),
        )
        for name, rms, peak, kurtosis, velocity in zip(
            signal.recording.channels, measures.rms, measures.peak, measures.kurtosis, _velocities(signal), strict=True
        )
    ]


def zone(velocity_rms: float, machine_class: MachineClass) -> Zone:
    return _ZONES[sum(velocity_rms > limit for limit in ZONE_LIMITS[machine_class])]


def _lowest_hz(recording: Recording) -> int:
    return 2 if recording.rpm and recording.rpm < 600 else 10


def _partial_band(recording: Recording) -> str | None:
    """Why the recording holds only a part of the velocity band, if so."""
    lowest = _lowest_hz(recording)
    if recording.sample_rate < _FULL_BAND_RATE:
        return f"A rate of {recording.sample_rate:g} Hz covers only part of the band from {lowest} to {_TOP_HZ:,} Hz"
    if recording.seconds < _LOWEST_CYCLES / lowest:
        return f"The recording is too short to reach down to {lowest} Hz"
    return None


def _velocities(signal: Signal) -> list[float] | list[None]:
    """RMS in mm/s from 10 to 1,000 Hz, or from 2 Hz for machines below 600 rpm."""
    recording = signal.recording
    if not recording.unit or recording.seconds < _MIN_SECONDS:
        return [None] * len(recording.channels)
    frequencies, shares = signal.spectrum
    lowest = _lowest_hz(recording)
    # One bin lower, so that a tone at the very edge keeps the part of it that the window spreads.
    first, last = np.searchsorted(frequencies, [max(lowest - 1.01 * frequencies[1], lowest / 2), _TOP_HZ + 0.5])
    integrated = shares[:, first:last] @ (2 * np.pi * frequencies[first:last]) ** -2.0
    return (1000 * SCALES[recording.unit] * signal.moments.rms * np.sqrt(integrated)).tolist()
