"""The detectors' look at a signal. It is most of a diagnosis, and in a stream it holds while nothing moves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brinell.baseline.normal import Setup
from brinell.baseline.observation import band_decibels
from brinell.baseline.ranges import Baseline
from brinell.detectors import DETECTORS
from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.detector import Detection, join
from brinell.diagnosis.held import setup_of
from brinell.diagnosis.rivalry import reconciled
from brinell.diagnosis.schema import faults_among
from brinell.dsp.envelope import NO_SPECTRA
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.measure.envelope import Envelope
from brinell.measure.measurements import Measurements, measure
from brinell.measure.signal import Signal
from brinell.measure.velocity import band_velocity

# In dB. From one span to the next, a steady machine's bands and velocity move by less than the first, and its kurtosis
# by less than the second. Impacts that are plain to see add more than that to the band that they ring in.
LEVEL_MOVE, KURTOSIS_MOVE = 2.0, 1.0
# A bearing that has been named already may move this many times as much; a restless stream, the second.
DAMAGED_MOVE, RESTLESS_MOVE = 2.0, 4.0
# The reported speed and the load move by less than these shares.
SPEED_MOVE, LOAD_MOVE = 0.01, 0.1
_NOTHING = 1e-30


class Vitals(NamedTuple):
    """What is measured on every span anyway, and shows that a machine has changed."""

    kind: tuple[object, ...]
    rpm: float
    load: float
    decibels: np.ndarray
    """As `band_decibels` gives them."""
    velocities: list[float]

    @classmethod
    def of(cls, signal: Signal) -> Vitals:
        recording = signal.recording
        kind = recording.sample_rate, recording.unit, len(recording), signal.rows, signal.width
        return cls(kind, recording.rpm or 0, recording.load or 0, band_decibels(signal), band_velocity(signal))

    def is_like(self, other: Vitals, leeway: float) -> bool:
        is_same_work = math.isclose(self.rpm, other.rpm, rel_tol=SPEED_MOVE) and math.isclose(
            self.load, other.load, rel_tol=LOAD_MOVE
        )
        if self.kind != other.kind or not is_same_work:
            return False
        # The lowest band wanders with a sensor's offset. The velocity stands in for it.
        _, *bands, kurtosis = np.abs(self.decibels - other.decibels).max(axis=0).tolist()
        pairs = zip(self.velocities, other.velocities, strict=True)
        velocity = max(abs(20 * math.log10((now + _NOTHING) / (then + _NOTHING))) for now, then in pairs)
        return max(*bands, velocity) < leeway * LEVEL_MOVE and kurtosis < leeway * KURTOSIS_MOVE


@dataclass(frozen=True)
class Subject:
    """What is looked at."""

    signal: Signal
    place: Place
    baseline: Baseline | None = None
    is_speed_reported: bool = False

    @cached_property
    def vitals(self) -> Vitals:
        return Vitals.of(self.signal)

    def setup(self, found_rpm: float | None) -> Setup:
        """The reported speed picks the baseline's range where there is one: it does not jitter as an estimate does."""
        return setup_of(self.signal, self.signal.recording.rpm or found_rpm, is_speed_reported=self.is_speed_reported)


@dataclass(frozen=True)
class Study:
    """What the bearing's detector has found in the latest spans of a stream together."""

    detection: Detection
    age: float = 0
    """The seconds of the stream since its end."""


@dataclass(frozen=True)
class Look:
    bearing: Detection
    others: list[Detection]
    """Those read tones, which takes a fifth of the time."""
    shaft_hz: float
    rpm: float | None
    """As the signal gave it, or else as it was reported."""
    envelope: Envelope
    """Without its spectra."""
    is_untrackable: bool
    average: Average | None
    """The point's with this signal in it; None if it stays as it was."""
    vitals: Vitals | None
    """None if it holds for no other signal."""
    age: float = 0
    """By how many seconds of the stream its `bearing` is older than the signal that it stands for."""

    @cached_property
    def detection(self) -> Detection:
        return reconciled(join([self.bearing, *self.others]), self.shaft_hz)

    @property
    def troubles(self) -> set[str | None]:
        """What could raise an alarm: the clear findings' modes, and None for impacts."""
        return {*faults_among(self.detection.findings), *(None for _ in self.detection.impacts)}

    def with_study(self, study: Study | None) -> Look:
        """In place of this signal's bearing, unless that is clear. A baseline compares the shares of single spans."""
        if not study or self.is_bearing_clear:
            return self
        bearing = replace(study.detection, shares=self.bearing.shares)
        return replace(self, bearing=bearing, age=max(self.age, study.age))

    @property
    def is_bearing_clear(self) -> bool:
        return bool(faults_among(self.bearing.findings))

    def carried_to(self, vitals: Vitals, seconds: float, *, is_restless: bool) -> Look | None:
        """For the stream's next span, unless something has moved."""
        leeway = RESTLESS_MOVE if is_restless else DAMAGED_MOVE if self.is_bearing_clear else 1
        if not self.vitals or not vitals.is_like(self.vitals, leeway):
            return None
        carried = replace(self, average=None, age=self.age + seconds)
        vars(carried)["detection"] = self.detection  # It need not be put together again.
        return carried


class Earlier(NamedTuple):
    """What a stream's earlier spans leave for the next."""

    look: Look | None = None
    """The one that stood for the span before. None if a fresh one is due."""
    are_tones_due: bool = False
    study: Study | None = None
    is_restless: bool = False
    """Its levels move all the time, and only a large move counts."""


def certainty_of(detection: Detection) -> int:
    """0 with no finding, 1 with suspects alone, and 2 with a clear one."""
    return bool(detection.findings) + bool(faults_among(detection.findings))


def look_at(subject: Subject, before: Average | None) -> Look:
    """``before`` is the point's average, if it keeps one."""
    place = subject.place
    measured = _with_the_usual(measure(subject.signal, place, before), subject)
    bearing, others = BEARING.detect(measured, place), _others(measured)
    is_outdated = measured.before and any(own.is_average_outdated for own in (bearing, *others))
    return Look(
        bearing,
        others,
        _shaft_hz(measured),
        measured.rpm,
        replace(measured.envelope, spectra=NO_SPECTRA),
        measured.is_untrackable,
        average=Average() if is_outdated else measured.average,
        vitals=None if measured.is_untrackable else subject.vitals,
    )


def with_fresh_tones(look: Look, subject: Subject) -> Look:
    """A sideband or a hum can grow into a fault without moving any band."""
    measured = _with_the_usual(measure(subject.signal, subject.place, known=look.envelope), subject)
    return replace(look, others=_others(measured), shaft_hz=_shaft_hz(measured))


def look_at_clipped(signal: Signal, place: Place) -> Look:
    """For the sake of a model that knows clipping."""
    look = look_at(Subject(signal, place), None)
    if not BEARING.has_checked(look.bearing.unchecked):
        return replace(look, vitals=None)
    doubt = BEARING.declines("A clipped signal cannot rule out a bearing fault.")
    return replace(look, others=[*look.others, doubt], vitals=None)


def _with_the_usual(measured: Measurements, subject: Subject) -> Measurements:
    if not subject.baseline:
        return measured
    return replace(measured, usual=subject.baseline.usual_levels(subject.setup(measured.rpm), subject.signal.rows))


def _others(measured: Measurements) -> list[Detection]:
    return [detector.detect(measured, measured.place) for detector in DETECTORS if detector is not BEARING]


def _shaft_hz(measured: Measurements) -> float:
    return measured.sources.own.hz if measured.sources else 0
