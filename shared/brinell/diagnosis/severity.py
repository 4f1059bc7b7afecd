"""Overall levels, and the zones of ISO 20816-3."""

import numpy as np

from brinell.diagnosis.point import MachineClass
from brinell.diagnosis.quality import Signal
from brinell.diagnosis.schema import Indicators, Zone
from brinell.units import SCALES

# The A/B, B/C and C/D boundaries in mm/s RMS, as commonly quoted; the standard itself was not consulted.
ZONE_LIMITS: dict[MachineClass, tuple[float, float, float]] = {
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
}
_ZONES: tuple[Zone, ...] = ("A", "B", "C", "D")
# Anything shorter cannot resolve the bottom of the velocity band.
_MIN_SECONDS = 0.2


def indicators(signal: Signal, machine_class: MachineClass | None) -> list[Indicators]:
    measures = signal.moments
    return [
        Indicators(
            channel=name,
            rms=rms,
            peak=peak,
            crest_factor=peak / rms,
            kurtosis=kurtosis,
            velocity_rms=velocity,
            iso_zone=zone(velocity, machine_class) if machine_class and velocity is not None else None,
        )
        for name, rms, peak, kurtosis, velocity in zip(
            signal.recording.channels, measures.rms, measures.peak, measures.kurtosis, _velocities(signal), strict=True
        )
    ]


def zone(velocity_rms: float, machine_class: MachineClass) -> Zone:
    return _ZONES[sum(velocity_rms > limit for limit in ZONE_LIMITS[machine_class])]


def _velocities(signal: Signal) -> list[float] | list[None]:
    """RMS in mm/s from 10 to 1,000 Hz, or from 2 Hz for machines below 600 rpm."""
    recording = signal.recording
    if not recording.unit or recording.seconds < _MIN_SECONDS:
        return [None] * len(recording.channels)
    frequencies, shares = signal.spectrum
    lowest = 2 if recording.rpm and recording.rpm < 600 else 10
    # One bin lower, so that a tone at the very edge keeps the part of it that the window spreads.
    first, last = np.searchsorted(frequencies, [max(lowest - 1.01 * frequencies[1], lowest / 2), 1000.5])
    integrated = shares[:, first:last] @ (2 * np.pi * frequencies[first:last]) ** -2.0
    return (1000 * SCALES[recording.unit] * signal.moments.rms * np.sqrt(integrated)).tolist()
