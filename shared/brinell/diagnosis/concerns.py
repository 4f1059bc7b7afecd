"""Trouble that has no mode: a change from the baseline, and overall values past their limits."""

from brinell.diagnosis.held import Held
from brinell.diagnosis.schema import Indicators
from brinell.findings import Concern, Level, Topic
from brinell.machine.place import Place
from brinell.machine.zones import ZONE_LIMITS
from brinell.units import GRAVITY, SCALES

# With this many times its usual RMS, a machine is in a bad way whatever its class.
GRAVE_RISE = 4.0
# Of the three recordings that open an alarm, such a rise counts as two, and one of twice that as all three.
SUDDEN_WEIGHT, VIOLENT_WEIGHT, VIOLENT_RISE = 2.0, 3.0, 2 * GRAVE_RISE
# Zone C counts as half, since a machine may run in it for a while.
PATIENT_WEIGHT = 0.5
# From this share of the limit for `plan` a value is watched, so one that hovers there keeps its alarm.
NEAR_LIMIT = 0.9
# In °C, for `plan` and `act`: common figures for the housing of a greased bearing.
TEMPERATURE_LIMITS = (85.0, 100.0)
# A housing is hot this many degrees above its usual temperature.
HOT_RISE = 20.0


def change(
    held: Held | None, place: Place, reason: str, *, has_new_impacts: bool = False, lasting_share: float = 1
) -> Concern:
    """``lasting_share`` is how much of the most risen channel's RMS lasts throughout the recording."""
    is_large = bool(held and held.comparison and held.comparison.is_large)
    level: Level = "plan" if is_large or has_new_impacts else "watch"
    concern = Concern(about="change", level=level, reason=reason, has_impacts=has_new_impacts)
    if not (risen := held and held.most_risen()):
        return concern
    strength, usual, _ = risen
    rise = strength.rms / usual
    concern = concern.model_copy(update={"size": strength.rms, "unit": strength.unit})
    if _has_own_limits(place, strength.unit):
        return concern
    changes: dict[str, object] = {"limit": GRAVE_RISE * usual}
    if rise >= GRAVE_RISE:
        changes |= {"level": "act", "grounds": f"The vibration is {rise:.0f} times its usual level."}
    if (lasting := rise * lasting_share) >= GRAVE_RISE:
        changes["weight"] = VIOLENT_WEIGHT if lasting >= VIOLENT_RISE else SUDDEN_WEIGHT
    return concern.model_copy(update=changes)


def overall_concerns(
    levels: list[Indicators], unit: str | None, place: Place, temperature: float | None, usual_temperature: float | None
) -> list[Concern]:
    found = (_velocity(levels, place), _acceleration(levels, unit, place), _heat(temperature, usual_temperature, place))
    return [concern for concern in found if concern]


def is_hot(concerns: list[Concern]) -> bool:
    return any(concern.about == "temperature" and concern.grounds for concern in concerns)


def _has_own_limits(place: Place, unit: str | None) -> bool:
    return bool(place.nameplate.acceleration_limits if unit in SCALES else unit and place.nameplate.velocity_limits)


def _velocity(levels: list[Indicators], place: Place) -> Concern | None:
    velocity = max((level.velocity_rms or 0 for level in levels), default=0)
    if own := place.nameplate.velocity_limits:
        return _past("velocity", velocity, "mm/s", own)
    if not place.machine_class or not (
        found := _past("velocity", velocity, "mm/s", ZONE_LIMITS[place.machine_class][1:])
    ):
        return None
    where = {"watch": "close to ISO zone C", "plan": "in ISO zone C", "act": "in ISO zone D"}[found.level]
    reason = f"The vibration is {velocity:.1f} mm/s RMS, {where}."
    weight = PATIENT_WEIGHT if found.level == "plan" else 1
    return found.model_copy(update={"reason": reason, "grounds": found.grounds and reason, "weight": weight})


def _acceleration(levels: list[Indicators], unit: str | None, place: Place) -> Concern | None:
    if not unit or not (own := place.nameplate.acceleration_limits):
        return None
    return _past("acceleration", max(level.rms or 0 for level in levels) * SCALES[unit] / GRAVITY, "g", own)


def _heat(temperature: float | None, usual: float | None, place: Place) -> Concern | None:
    """Its `grounds` say that the housing is hot, and not merely near a limit."""
    if temperature is None:
        return None
    limits = place.nameplate.temperature_limits or TEMPERATURE_LIMITS
    found = _past("temperature", temperature, "°C", limits)
    if usual is None or temperature < usual + HOT_RISE or (found and found.grounds):
        return found
    reason = f"The temperature is {temperature:.0f} °C, {temperature - usual:.0f} degrees above the usual."
    return Concern(about="temperature", size=temperature, unit="°C", limit=limits[1], reason=reason, grounds=reason)


def _past(about: Topic, value: float, unit: str, limits: tuple[float, ...]) -> Concern | None:
    plan, act = limits
    if value < NEAR_LIMIT * plan:
        return None
    level: Level = "act" if value > act else "plan" if value > plan else "watch"
    where = (
        f"near its limit of {plan:g}" if level == "watch" else f"above its limit of {act if value > act else plan:g}"
    )
    reason = f"The {about} is {value:.3g} {unit}, {where}."
    grounds = None if level == "watch" else reason
    return Concern(about=about, level=level, size=value, unit=unit, limit=act, reason=reason, grounds=grounds)
