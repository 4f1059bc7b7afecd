"""Units of acceleration."""

from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from brinell.errors import InputError

GRAVITY = 9.80665
# Metres per second squared in one of each unit.
SCALES = {"g": GRAVITY, "mg": GRAVITY / 1000, "m/s2": 1.0, "mm/s2": 0.001}
_SPELLINGS = {"gs": "g", "g's": "g", "gn": "g", "ms-2": "m/s2", "m/s/s": "m/s2", "m/sec2": "m/s2"}


@lru_cache(maxsize=256)
def known_unit(text: str) -> str | None:
    """The standard spelling of a unit of acceleration, or None if ``text`` is not one."""
    plain = text.casefold().translate(str.maketrans("²⁻", "2-", " ^*·"))
    plain = _SPELLINGS.get(plain, plain)
    return plain if plain in SCALES else None


def parse_unit(text: str) -> str:
    if unit := known_unit(text):
        return unit
    raise InputError(f"unknown unit {text!r}: use one of {', '.join(SCALES)}, or leave the unit out")


Unit = Annotated[str, AfterValidator(parse_unit)]
