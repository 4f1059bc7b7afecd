"""Envelope spectra that are cut to a shaft's speed, and that speed as the signal gives it."""

from dataclasses import dataclass

import numpy as np

from brinell.dsp.envelope import NO_SPECTRA, EnvelopeSpectra, envelope_spectra
from brinell.measure.combs import HARMONICS
from brinell.measure.shaft import HARMONICS as SHAFT_HARMONICS
from brinell.measure.shaft import MAINS, NAMEPLATE_ERROR, estimate_speed, refine_speed

# In fewer shaft turns, neighbouring families run into each other.
MIN_TURNS = 18
# In more, slip smears a line, so that averaging segments gains more than resolution would.
SEGMENT_TURNS = 32
# Where nothing says what to expect, impacts are sought up to this order, or with no speed up to this rate in Hz.
FASTEST_ORDER, FASTEST_HZ = 10, 400.0
# The spectra reach this far past the last line of interest, for a nominal speed that is too low.
_HEADROOM = 1.05
# A line is a measured shaft's harmonic within this many bins, plus this share.
_SHAFT_BINS, _SHAFT_DRIFT = 0.6, 0.001
# With only a nominal speed, an expected line must be nearer by this share than a harmonic is.
_BENEFIT_OF_DOUBT = 0.005
# A line is the mains' within this many Hz, plus this many bins.
_MAINS_HZ, _MAINS_BINS = 0.1, 0.25


@dataclass(frozen=True)
class Envelope:
    spectra: EnvelopeSpectra
    bin_hz: float
    shaft: float | None = None
    """Its frequency, in bins."""
    is_measured: bool = False
    """Whether the signal confirmed the speed."""

    @property
    def rpm(self) -> float | None:
        return self.shaft and 60 * self.shaft * self.bin_hz

    def follows_shaft(self, frequency: float, expected: float | None = None) -> bool:
        """Whether a line is better read as a shaft harmonic than as one ``expected`` nearby. Both are in bins."""
        if not self.shaft:
            return False
        order = frequency / self.shaft
        miss = abs(order / max(round(order), 1) - 1)
        if self.is_measured:
            return miss * frequency < _SHAFT_BINS + _SHAFT_DRIFT * frequency
        if expected:
            return miss < min(NAMEPLATE_ERROR, abs(frequency / expected - 1) + _BENEFIT_OF_DOUBT)
        return miss < NAMEPLATE_ERROR

    def follows_mains(self, frequency: float) -> bool:
        """Magnetic forces and rectifiers pulse at twice the supply frequency."""
        reach = _MAINS_HZ + _MAINS_BINS * self.bin_hz
        return any(abs(frequency * self.bin_hz - 2 * mains) < reach for mains in MAINS)


def measure_envelope(
    samples: np.ndarray, sample_rate: float, rpm: float | None, orders: list[float], min_turns: float = MIN_TURNS
) -> Envelope:
    """Of ``(channels, samples)`` with mean zero, at a steady speed. Impacts are expected at ``orders``."""
    seconds = samples.shape[1] / sample_rate
    if not rpm:
        spectra = envelope_spectra(samples, max(1, int(seconds)), HARMONICS * FASTEST_HZ / sample_rate)
        return Envelope(spectra, spectra.step * sample_rate)
    if seconds * rpm / 60 < min_turns:
        return Envelope(NO_SPECTRA, sample_rate)
    top_order = _HEADROOM * HARMONICS * max(orders, default=FASTEST_ORDER) + 1  # One more, for a sideband.
    spectra = envelope_spectra(samples, _segments(seconds, rpm), top_order * rpm / 60 / sample_rate)
    bin_hz = spectra.step * sample_rate
    return Envelope(spectra, bin_hz, *refine_speed(spectra, rpm / 60 / bin_hz, bin_hz, orders))


def find_rpm(samples: np.ndarray, sample_rate: float, low: float, high: float) -> float | None:
    """The speed between ``low`` and ``high`` rpm, if the signal leaves no doubt."""
    top = _HEADROOM * SHAFT_HARMONICS * high / 60 / sample_rate
    survey = envelope_spectra(samples, _segments(samples.shape[1] / sample_rate, low), top)
    bin_rpm = 60 * survey.step * sample_rate
    estimate = estimate_speed(survey, low / bin_rpm, high / bin_rpm, bin_rpm / 60)
    return estimate and estimate * bin_rpm


def _segments(seconds: float, rpm: float) -> int:
    return max(1, int(seconds * rpm / 60 / SEGMENT_TURNS))
