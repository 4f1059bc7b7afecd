"""The diagnosis of a sensor that sends only RMS values: zones, limits and a baseline, but no look at any part."""

import math
from dataclasses import replace

from brinell.baseline.normal import Setup
from brinell.baseline.observation import Observation
from brinell.diagnosis.concerns import change, overall_concerns
from brinell.diagnosis.explain import on_departure
from brinell.diagnosis.held import Strength, hold
from brinell.diagnosis.judge import all_unchecked, stamped, unjudged
from brinell.diagnosis.rest import Rest, fall_below, silence
from brinell.diagnosis.schema import Diagnosis, Indicators
from brinell.diagnosis.verdict import Examination
from brinell.diagnosis.witnesses import Witnesses
from brinell.findings import Unchecked
from brinell.machine.place import Place
from brinell.machine.zones import zone
from brinell.measure.quality import SENSOR_NOISE
from brinell.measure.speed import is_at_rest
from brinell.recording import OverallValues
from brinell.units import GRAVITY, SCALES

# In mm/s RMS. Below this, and with no more than a sensor's noise in acceleration, nothing is turning.
STILL_VELOCITY = 0.2
_UNCHECKED = "The sensor sends only RMS values, so the bearing is not checked."


def examine_overall(values: OverallValues, witnesses: Witnesses) -> Examination:
    """It changes nothing."""
    place, baseline, reported = witnesses.place, witnesses.baseline, values.rpm
    values = replace(values, rpm=place.rpm if reported is None else reported)
    levels, strengths = _indicators(values, place), _strengths(values)
    setup = Setup(rpm=values.rpm, sample_rate=0, channels=2 * len(levels), has_unit=bool(values.unit), load=values.load)
    normal = baseline.normal_for(setup) if baseline else None
    idle = Rest("stopped", f"The speed is {values.rpm:g} rpm.") if is_at_rest(values, place) else None
    if rest := idle or silence(_stillness(values), fall_below(normal, strengths), normal, reported):
        return Examination(stamped(unjudged(rest.state, [rest.reason], levels), values, witnesses), place, [])

    seen = _observation(values, strengths, witnesses)
    names = tuple(f"{what} on channel {name}" for what in ("acceleration", "velocity") for name in values.channels)
    held = hold(baseline, setup, seen, names, strengths) if baseline else None
    concerns = overall_concerns(levels, values.unit, place, values.temperature, witnesses.usual_temperature)
    departure = on_departure(held.comparison) if held else None
    if departure:
        concerns.insert(0, change(held, place, departure).model_copy(update={"about": "level"}))
    is_large = bool(held and held.comparison and held.comparison.is_large)
    may_learn = witnesses.is_learning and not is_large and all(concern.level != "act" for concern in concerns)
    lesson = held.lesson(seen) if held and may_learn else None
    status = held.status(lesson, None) if held else None
    reasons = [*(concern.reason for concern in concerns), _UNCHECKED, *values.remarks]
    found = Diagnosis(
        state="unfamiliar" if departure else "inconclusive",
        concerns=concerns,
        unchecked=[*all_unchecked(_UNCHECKED), *_unrated(levels)],
        reasons=reasons + (held.remarks(status, {}) if held and status else []),
        indicators=levels,
        baseline=status,
    )
    return Examination(stamped(found, values, witnesses), place, [lesson] if lesson else [])


def _indicators(values: OverallValues, place: Place) -> list[Indicators]:
    machine_class, directions = place.machine_class, place.directions
    return [
        Indicators(
            channel=name,
            direction=directions[row] if len(directions) == len(values.channels) else None,
            rms=rms,
            velocity_rms=velocity,
            iso_zone=zone(velocity, machine_class) if machine_class and velocity is not None else None,
        )
        for row, (name, rms, velocity) in enumerate(zip(values.channels, values.rms, values.velocity_rms, strict=True))
    ]


def _unrated(levels: list[Indicators]) -> list[Unchecked]:
    why = "An ISO zone takes a velocity and the machine class."
    return [] if any(level.iso_zone for level in levels) else [Unchecked(check="severity", why=why)]


def _strengths(values: OverallValues) -> dict[int, Strength]:
    """The accelerations, and then the velocities. Below noise, rounding would pass for change."""
    scale, strengths = SCALES[values.unit] if values.unit else 1, {}
    noise = SENSOR_NOISE * GRAVITY / scale if values.unit else 0
    for row, rms in enumerate(values.rms):
        if rms is not None and max(rms, noise):
            strengths[row] = Strength(max(rms, noise), values.unit, scale)
    for row, velocity in enumerate(values.velocity_rms, len(values.rms)):
        if velocity is not None:
            strengths[row] = Strength(max(velocity, STILL_VELOCITY), "mm/s", 1)
    return strengths


def _observation(values: OverallValues, strengths: dict[int, Strength], witnesses: Witnesses) -> Observation:
    decibels = {row: [round(20 * math.log10(own.rms * own.scale), 2), 0] for row, own in strengths.items()}
    return Observation(
        levels=[decibels.get(row) for row in range(2 * len(values.channels))],
        shares={},
        recording=witnesses.recording_id,
        time=values.time.timestamp() if values.time else None,
    )


def _stillness(values: OverallValues) -> str | None:
    in_g = SCALES[values.unit] / GRAVITY if values.unit else math.inf
    is_still = all(not rms or rms * in_g < SENSOR_NOISE for rms in values.rms) and all(
        (velocity or 0) < STILL_VELOCITY for velocity in values.velocity_rms
    )
    return "The values are no more than a sensor's noise." if is_still else None
