"""Which speed a recording is judged at: a tachometer's, then the recording's own, then the nominal one."""

import math
from dataclasses import replace

import numpy as np

from brinell.dsp.orders import tachometer_speed
from brinell.files.contents import find_channel
from brinell.machine.place import Place
from brinell.measure.screening import bridge_gaps
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.recording import MAX_RPM, OverallValues, Recording

# A reported speed below this share of the nominal one is a machine at rest.
CREEPING = 0.02
# A span holds so many beats between the supply and the motor, if that takes no more than the second, in seconds.
BEATS, LONGEST_FOR_THE_SUPPLY = 4, 8


def with_speed(recording: Recording, place: Place) -> Recording:
    """With `rpm` and `speed` settled, and without its tachometer channel."""
    nameplate = place.nameplate
    if nameplate.tachometer:
        row = find_channel(recording.channels, nameplate.tachometer)
        speed = recording.samples[row].astype(np.float64)
        if nameplate.pulses_per_turn and len(speed) and np.isfinite(speed).all():
            speed = tachometer_speed(speed, recording.sample_rate, nameplate.pulses_per_turn)
        others = recording.channels[:row] + recording.channels[row + 1 :]
        recording = replace(recording, samples=np.delete(recording.samples, row, axis=0), channels=others, speed=speed)
    if recording.speed is not None and len(recording):
        speed = np.abs(recording.speed)
        if speed.max() <= MAX_RPM:
            return replace(recording, rpm=float(speed.mean()), speed=speed)
    if recording.rpm is not None and recording.speed is None:
        return recording
    return replace(recording, rpm=place.rpm if recording.rpm is None else recording.rpm, speed=None)


def is_speed_reported(recording: Recording, place: Place) -> bool:
    """Before `with_speed`. A nominal speed does not say that the machine runs."""
    return recording.rpm is not None or recording.speed is not None or bool(place.nameplate.tachometer)


def as_judged(recording: Recording, place: Place) -> Recording:
    """For storing or drawing: its gaps bridged, its speed settled, and its vibration channels alone."""
    return with_speed(bridge_gaps(recording)[0], place)


def slowest_rpm(place: Place, reported: float | None = None) -> float | None:
    """The speed by which to size a span, before its samples have been looked at."""
    return reported or place.rpm or (place.nameplate.rpm_range or (None,))[0]


def seconds_for_the_supply(place: Place) -> float:
    """How long a span must be to tell twice the described supply frequency from the motor's order beside it."""
    machine = place.machine
    if not machine.supply_hz or not (rpm := machine.rpm or (place.rpm if len(machine.shafts) < 2 else None)):
        return 1
    apart = 2 * abs(math.remainder(machine.supply_hz, rpm / 60))
    return max(BEATS / apart, 1) if apart * LONGEST_FOR_THE_SUPPLY >= BEATS else 1


def is_at_rest(recording: Recording | OverallValues, place: Place) -> bool:
    return recording.rpm is not None and recording.rpm <= CREEPING * max(slowest_rpm(place) or 0, 1)


def behind_drive(place: Place, drive_range: tuple[float, float] | None) -> Place:
    """The nominal speed cannot stand in for a drive's once that drive has run at another."""
    nominal = place.rpm
    varies = nominal and any(abs(seen / nominal - 1) > NAMEPLATE_ERROR for seen in drive_range or ())
    return place.without_nominal_speed() if varies else place
