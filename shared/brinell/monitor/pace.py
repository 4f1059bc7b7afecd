"""A speed that is measured at one of a machine's points serves the others, by the ratios of their shafts."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from brinell.machine.place import Place
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.measure.speed import is_speed_reported
from brinell.recording import MAX_RPM, OverallValues, Recording

# A speed holds for recordings that begin or end within so many seconds of its own.
HOLDS_SECONDS = 60
# One below this share of the highest is that of a start or a stop.
_RUNNING = 0.2


class Pace(BaseModel):
    """The speed of the machine's first shaft in rpm, as one point has measured it."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    rpm: float
    start: float
    end: float
    lowest: float
    highest: float
    """Of those at which it has run; 0 if it never has."""


def after(before: Pace | None, rpm: float, place: Place, time: float, seconds: float) -> Pace | None:
    """``rpm`` is of the point's own shaft. None if that has no ratio to others."""
    if not place.shaft:
        return None
    rpm /= place.machine.ratio(place.shaft)
    highest = max(rpm, before.highest if before else 0)
    running = [speed for speed in (rpm, before.lowest if before else 0) if speed > _RUNNING * highest]
    return Pace(rpm=rpm, start=time, end=time + seconds, lowest=min(running, default=highest), highest=highest)


def has_own_speed(recording: Recording | OverallValues, place: Place, after_lending: Place) -> bool:
    """It is reported, or will be read from the signal within the point's own range."""
    return _is_reported(recording, place) or bool(place.nameplate.rpm_range and after_lending.nameplate.rpm_range)


def _is_reported(recording: Recording | OverallValues, place: Place) -> bool:
    return is_speed_reported(recording, place) if isinstance(recording, Recording) else recording.rpm is not None


def lent[Measured: Recording | OverallValues](
    paces: Iterable[Pace | None], recording: Measured, place: Place, time: float
) -> tuple[Measured, Place]:
    """For a recording with no speed of its own. ``paces`` are those of the machine's other points.

    The speed is lent as a nominal one, so a machine that has stopped since does not look like a fallen sensor.
    """
    known = [pace for pace in paces if pace]
    if not known or not place.shaft or _is_reported(recording, place):
        return recording, place
    ratio = place.machine.ratio(place.shaft)

    def apart(pace: Pace) -> float:
        return max(pace.start - time - recording.seconds, time - pace.end, 0)

    pace = min(known, key=apart)
    if pace.highest * ratio > MAX_RPM:
        return recording, place
    if apart(pace) <= HOLDS_SECONDS and not pace.rpm:
        return replace(recording, rpm=0), place
    if apart(pace) <= HOLDS_SECONDS:
        return recording, place.with_nameplate(rpm=ratio * pace.rpm, rpm_range=None)
    if not pace.highest or place.nameplate.rpm_range:
        return recording, place
    if pace.highest <= (1 + NAMEPLATE_ERROR) * pace.lowest:
        return recording, place.with_nameplate(rpm=ratio * (pace.lowest + pace.highest) / 2)
    return recording, place.with_nameplate(rpm=None, rpm_range=(ratio * pace.lowest, ratio * pace.highest))
