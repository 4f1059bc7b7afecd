"""All that detectors, the baseline and charts share of one recording."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from brinell.dsp.envelope import USABLE
from brinell.dsp.orders import at_constant_speed
from brinell.dsp.ringing import decay
from brinell.machine.place import Place
from brinell.measure.average import EVERY_CHANNEL, SHORTEST_TURNS, Average
from brinell.measure.character import Character
from brinell.measure.envelope import Envelope, Survey, find_rpm
from brinell.measure.jolts import Jolts, jolts_of
from brinell.measure.persistence import is_knocked
from brinell.measure.signal import Signal
from brinell.measure.sources import Sources
from brinell.measure.tones import Tones
from brinell.measure.turning import loud_belts, shaft_frequency
from brinell.measure.usual import UsualLevels
from brinell.measure.velocity import band_velocity

# A speed that swings by less than this share of its mean is steady; by more than the second, it cannot be tracked.
STEADY, UNTRACKABLE = 0.004, 0.8


@dataclass(frozen=True)
class Measurements:
    signal: Signal
    """The channels that are judged, with their moments and their spectrum."""
    envelope: Envelope
    """By shaft angle, if the speed varies."""
    survey: Survey
    place: Place
    is_untrackable: bool = False
    before: Average | None = None
    """The average of the point's earlier recordings, if it keeps one and this recording can join it."""
    usual: UsualLevels = field(default_factory=dict)
    """What the point's baseline has learned of the detectors' levels, at this speed and load."""

    @property
    def rpm(self) -> float | None:
        """As the signal gives it, or else as it was reported."""
        return self.envelope.rpm or self.signal.recording.rpm

    @cached_property
    def kurtosis(self) -> float:
        """Of the most impulsive channel."""
        return float(self.signal.moments.kurtosis.max())

    @cached_property
    def plain_envelope(self) -> Envelope | None:
        rpm = self.survey.rpm
        return replace(self.envelope, spectra=self.survey.plain(rpm)) if rpm and self.envelope.shaft else None

    @cached_property
    def latest(self) -> Average | None:
        """This recording alone, on the bins of `average`."""
        if self.before is None or not (rpm := self.survey.rpm):
            return None
        envelope = self.envelope if self.envelope.shaft else self.survey.nominal(rpm)
        return self.before.alone(envelope, self.survey.sample_rate)

    @cached_property
    def average(self) -> Average | None:
        """Up to and with this recording."""
        return self.before.joined(self.latest) if self.before and self.latest else None

    @cached_property
    def averaged_envelope(self) -> Envelope | None:
        return self.average.envelope(self.rpm) if self.average and self.average.is_ready and self.rpm else None

    def decay(self, seen: Character) -> float:
        """How much the pulses behind that family ring out: in its band or, as that may miss the resonances, in all."""
        channel, low, high = seen.comb.band
        row = int(self.signal.moments.kurtosis.argmax()) if channel == EVERY_CHANNEL else channel
        samples, period = self.survey.samples[row], 1 / (seen.comb.frequency * seen.envelope.spectra.step)
        return max(decay(samples, low, high, period), decay(samples, 0, USABLE / 2, period))

    @cached_property
    def velocity(self) -> float:
        """Overall, of the strongest channel, as `Tone` has it."""
        return max(band_velocity(self.signal))

    @cached_property
    def tones(self) -> Tones:
        return Tones(self.survey.samples, self.survey.sample_rate, self.signal.moments.rms * self.signal.unit_scale)

    @cached_property
    def jolts(self) -> Jolts:
        row = int(self.signal.moments.kurtosis.argmax())
        rms = float(self.signal.moments.rms[row]) * self.signal.unit_scale
        return jolts_of(self.survey.samples[row], self.survey.sample_rate, rms)

    @cached_property
    def sources(self) -> Sources | None:
        """None without a speed that held."""
        if self.is_untrackable or not (rpm := self.survey.rpm):
            return None
        belts = loud_belts(self.tones, self.place, rpm / 60)
        return Sources(
            self.tones, self.place, shaft_frequency(self.tones, self.envelope, self.place, rpm / 60, belts), belts
        )

    @cached_property
    def band_shares(self) -> np.ndarray:
        """The share of its channel's variance that each of the envelope's narrowest bands holds; 0 for the others.

        In a wide band, a weak modulation would be credited with the energy of the whole band.
        """
        channels, lows, highs = np.fromiter(chain(*self.envelope.spectra.bands), float).reshape(-1, 3).T
        below = self.signal.share_below(np.array([lows, highs]), channels.astype(int))
        widths = highs - lows
        return (below[1] - below[0]) * (widths < 1.01 * widths.min(initial=1))


def measure(signal: Signal, place: Place, before: Average | None = None, known: Envelope | None = None) -> Measurements:
    """``signal`` has its reported speed settled already. ``before`` is the point's average, if it keeps one.

    A ``known`` envelope is taken in place of the signal's own, where only the speed is wanted of it.
    """
    recording, samples = signal.recording, signal.standard
    rate, rpm, rpm_range = recording.sample_rate, recording.rpm, place.nameplate.rpm_range
    swing = np.ptp(recording.speed) / rpm if recording.speed is not None and rpm else 0
    if swing > UNTRACKABLE:
        survey = Survey(samples, rate, None, [])
        return Measurements(signal, survey.whitened(), survey, place, is_untrackable=True)
    if recording.speed is not None and swing > STEADY:
        samples = at_constant_speed(samples, recording.speed)
    if not rpm and rpm_range:
        rpm = find_rpm(samples, rate, *rpm_range)
    orders = [order for variant in place.variants for order in variant.figures.impact_orders]
    survey = Survey(samples, rate, rpm, orders, is_open=bool(place.without_figures))
    # A knock raises the envelope's floor so far that every line in an average would look deep for long after.
    can_join = before is not None and survey.turns >= SHORTEST_TURNS and not is_knocked(signal)
    return Measurements(signal, known or survey.whitened(), survey, place, before=before if can_join else None)
