"""Envelope spectra that are cut to a shaft's speed, and that speed as the signal gives it."""

from dataclasses import dataclass

import numpy as np

from brinell.dsp.envelope import NO_SPECTRA, OVERSAMPLING, EnvelopeSpectra, envelope_spectra, plain_envelope_spectra
from brinell.measure.combs import HARMONICS
from brinell.measure.shaft import HARMONICS as SHAFT_HARMONICS
from brinell.measure.shaft import MAINS, NAMEPLATE_ERROR, estimate_speed, refine_speed

# In fewer shaft turns, neighbouring families run into each other.
MIN_TURNS = 18
# In more, slip smears a line, so that averaging segments gains more than resolution would.
SEGMENT_TURNS = 32
# Where nothing says what to expect, impacts are sought up to this order, or with no speed up to this rate in Hz.
FASTEST_ORDER, FASTEST_HZ = 13, 400.0
# Spectra are coarse below this share of those turns: segments are cut a little short, to lengths that transform fast.
_COARSE = 0.9
# With no figures, the speed is kept from being drawn onto the lines of the commonest bearings' races.
EIGHT_BALLS = [3.05, 4.95]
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

    @property
    def is_coarse(self) -> bool:
        """It is of fewer turns than keep neighbouring families apart."""
        return (self.shaft or 0) < OVERSAMPLING * MIN_TURNS * _COARSE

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


@dataclass(frozen=True)
class Survey:
    """How far up, and in how many segments, the envelope of one recording is taken."""

    samples: np.ndarray
    """``(channels, samples)`` with mean zero, at a steady speed."""
    sample_rate: float
    rpm: float | None
    orders: list[float]
    """Where impacts are expected."""
    is_open: bool = False
    """They may also come at any order that a bearing can have."""

    @property
    def turns(self) -> float:
        return self._seconds * (self.rpm or 0) / 60

    def whitened(self, min_turns: float = MIN_TURNS) -> Envelope:
        rate, rpm = self.sample_rate, self.rpm
        if not rpm:
            spectra = envelope_spectra(self.samples, max(1, int(self._seconds)), HARMONICS * FASTEST_HZ / rate)
            return Envelope(spectra, spectra.step * rate)
        if self.turns < min_turns:
            return Envelope(NO_SPECTRA, rate)
        nominal, orders = self.nominal(rpm), self.orders + EIGHT_BALLS * self.is_open
        speed = refine_speed(nominal.spectra, rpm / 60 / nominal.bin_hz, nominal.bin_hz, orders)
        return Envelope(nominal.spectra, nominal.bin_hz, *speed)

    def nominal(self, rpm: float) -> Envelope:
        """Whitened, at the speed as it was reported."""
        spectra = envelope_spectra(self.samples, _segments(self._seconds, rpm), self._top(rpm))
        bin_hz = spectra.step * self.sample_rate
        return Envelope(spectra, bin_hz, rpm / 60 / bin_hz)

    def plain(self, rpm: float) -> EnvelopeSpectra:
        return plain_envelope_spectra(self.samples, _segments(self._seconds, rpm), self._top(rpm))

    def _top(self, rpm: float) -> float:
        """In cycles per sample, with one order more for a sideband."""
        fastest = max(self.orders + [FASTEST_ORDER] * self.is_open)
        return (_HEADROOM * HARMONICS * fastest + 1) * rpm / 60 / self.sample_rate

    @property
    def _seconds(self) -> float:
        return self.samples.shape[1] / self.sample_rate


def find_rpm(samples: np.ndarray, sample_rate: float, low: float, high: float) -> float | None:
    """The speed between ``low`` and ``high`` rpm, if the signal leaves no doubt."""
    top = _HEADROOM * SHAFT_HARMONICS * high / 60 / sample_rate
    survey = envelope_spectra(samples, _segments(samples.shape[1] / sample_rate, low), top)
    bin_rpm = 60 * survey.step * sample_rate
    estimate = estimate_speed(survey, low / bin_rpm, high / bin_rpm, bin_rpm / 60)
    return estimate and estimate * bin_rpm


def _segments(seconds: float, rpm: float) -> int:
    return max(1, int(seconds * rpm / 60 / SEGMENT_TURNS))
