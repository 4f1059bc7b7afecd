"""All that detectors, the baseline and charts share of one recording."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from brinell.dsp.orders import at_constant_speed
from brinell.machine.place import Place
from brinell.measure.envelope import Envelope, find_rpm, measure_envelope
from brinell.measure.signal import Signal
from brinell.measure.velocity import order_velocity

# A speed that swings by less than this share of its mean is steady; by more than the second, it cannot be tracked.
STEADY, UNTRACKABLE = 0.004, 0.8


@dataclass(frozen=True)
class Measurements:
    signal: Signal
    """The channels that are judged, with their moments and their spectrum."""
    envelope: Envelope
    """By shaft angle, if the speed varies."""
    is_untrackable: bool = False

    @property
    def rpm(self) -> float | None:
        """As the signal gives it, or else as it was reported."""
        return self.envelope.rpm or self.signal.recording.rpm

    @cached_property
    def orders(self) -> list[list[float]] | None:
        """For each channel, the velocity in mm/s RMS at the first shaft orders."""
        return None if self.is_untrackable else order_velocity(self.signal, self.rpm)

    @cached_property
    def band_shares(self) -> np.ndarray:
        """The share of its channel's variance that each of the envelope's narrowest bands holds; 0 for the others.

        In a wide band, a weak modulation would be credited with the energy of the whole band.
        """
        channels, lows, highs = np.fromiter(chain(*self.envelope.spectra.bands), float).reshape(-1, 3).T
        below = self.signal.share_below(np.array([lows, highs]), channels.astype(int))
        widths = highs - lows
        return (below[1] - below[0]) * (widths < 1.01 * widths.min(initial=1))


def measure(signal: Signal, place: Place) -> Measurements:
    """``signal`` has its reported speed settled already."""
    recording, samples = signal.recording, signal.standard
    rpm, rpm_range = recording.rpm, place.nameplate.rpm_range
    swing = np.ptp(recording.speed) / rpm if recording.speed is not None and rpm else 0
    if swing > UNTRACKABLE:
        return Measurements(signal, measure_envelope(samples, recording.sample_rate, None, []), is_untrackable=True)
    if recording.speed is not None and swing > STEADY:
        samples = at_constant_speed(samples, recording.speed)
    if not rpm and rpm_range:
        rpm = find_rpm(samples, recording.sample_rate, *rpm_range)
    orders = [order for bearing in place.bearings.values() for order in bearing.impact_orders]
    return Measurements(signal, measure_envelope(samples, recording.sample_rate, rpm, orders))
