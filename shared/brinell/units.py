"""Units of acceleration, and those of a sensor of velocity."""

from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from brinell.errors import InputError

GRAVITY = 9.80665
# Metres per second squared in one of each unit.
SCALES = {"g": GRAVITY, "mg": GRAVITY / 1000, "m/s2": 1.0, "mm/s2": 0.001}
VELOCITY = "mm/s"
# Metres per second in one of each unit.
VELOCITY_SCALES = {VELOCITY: 0.001, "in/s": 0.0254, "m/s": 1.0}
# A binary frame's number for a unit is its place here, from 1.
ALL_SCALES = SCALES | VELOCITY_SCALES
_SPELLINGS = {"gs": "g", "g's": "g", "gn": "g", "ms-2": "m/s2", "m/s/s": "m/s2", "m/sec2": "m/s2"} | {
    "mm/sec": VELOCITY,
    "in/sec": "in/s",
    "ips": "in/s",
}


@lru_cache(maxsize=256)
@lru_cache(maxsize=256)
def known_unit(text: str) -> str | None:
    """The standard spelling of a unit of vibration, or None if ``text`` is not one."""
    plain = text.casefold().translate(str.maketrans("²⁻", "2-", " ^*·"))
    plain = _SPELLINGS.get(plain, plain)
    return plain if plain in ALL_SCALES else None


# The temperature that is 0 °C, and the °C in one degree.
_DEGREES = {"C": (0.0, 1.0), "F": (32.0, 5 / 9), "K": (273.15, 1.0)}


def parse_unit(text: str) -> str:
    if unit := known_unit(text):
        return unit
    raise InputError(f"unknown unit {text!r}: use one of {', '.join(ALL_SCALES)}, or leave the unit out")


def parse_acceleration_unit(text: str) -> str:
    if (unit := parse_unit(text)) in SCALES:
        return unit
    raise InputError(f"{unit} is no unit of acceleration: use one of {', '.join(SCALES)}")


def in_celsius(degrees: float, unit: str) -> float:
    zero, degree = _DEGREES[unit]
    return (degrees - zero) * degree


def judged_unit(unit: str | None) -> str | None:
    """A velocity is judged as its acceleration."""
    return "m/s2" if unit in VELOCITY_SCALES else unit


Unit = Annotated[str, AfterValidator(parse_unit)]
AccelerationUnit = Annotated[str, AfterValidator(parse_acceleration_unit)]
