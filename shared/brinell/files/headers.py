"""What the lines above a table say: column names, units, and now and then the rate and the speed."""

import re
import unicodedata

from brinell.files.quantity import is_unit
from brinell.units import known_unit

_NUMBER = r"[^\w\n]{1,12}(\d+(?:[ .,]\d+)*(?:e[-+]?\d+)?)[^\w\n]{0,3}(\w*)"
_UNIT_IN_KEY = r"[ _]*[(\[]?(k?hz|[mμµu]?s|rpm)?[)\]]?"
_RATE = re.compile(r"(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|\bfs|\bodr|abtastrate)" + _UNIT_IN_KEY + _NUMBER, re.I)
_INTERVAL = re.compile(r"(?:delta_x|\bdt|sampl(?:e|ing)[ _]?(?:interval|period))" + _UNIT_IN_KEY + _NUMBER, re.I)
_RPM = re.compile(r"(?:\brpm|\bspeed)" + _UNIT_IN_KEY + _NUMBER, re.I)
_UNIT = re.compile(r"\bunits?[\"' ]*[:=,;\t][\"' ]*([^\s,;\"']+)[\s,;\"']*$", re.I | re.M)
_RANGE = re.compile(r"(?:±|\+/?-)? *\d+(?:\.\d+)? *g", re.I)
_FACTORS = {"khz": 1e3, "ms": 1e-3, "us": 1e-6, "μs": 1e-6}


def name_and_unit(heading: str) -> tuple[str, str | None]:
    """`x (g)`, `x [m/s²]` and `acc_x_mg` carry a unit. `X (40g)` has a range, which tells it from `X (8g)`."""
    heading = unicodedata.normalize("NFKC", heading)
    heading = heading.strip().lstrip("#% ") or heading.strip()
    if (found := re.fullmatch(r"(.+?) *[(\[]([^()\[\]]+)[)\]]", heading)) and is_unit(found[2]):
        return found[1], found[2].strip()
    if found and is_range(found[2]):
        return heading, "g"
    return heading, known_unit(heading.rpartition("_")[2]) if "_" in heading else None


def is_range(text: str) -> bool:
    """An accelerometer's, such as `±16 g`."""
    return bool(_RANGE.fullmatch(text.strip("[]() ")))


def stated_facts(lines: list[str]) -> tuple[float | None, float | None, str | None]:
    """The sample rate, the speed and the unit, as far as a preamble gives them."""
    text = "\n".join(line[:500] for line in lines)
    rate, interval, unit = _quantity(_RATE, text), _quantity(_INTERVAL, text), _UNIT.search(text)
    speed = _RPM.search(text)
    rpm = _quantity(_RPM, text) if speed and "rpm" in speed[0].casefold() else None
    return rate or (round(1 / interval, 6) if interval else None), rpm, unit[1] if unit else None


def _quantity(pattern: re.Pattern[str], text: str) -> float | None:
    if not (found := pattern.search(text)):
        return None
    factor = _FACTORS.get((found[1] or found[3]).casefold(), 1)
    # 12,000 and 12.000 Hz are both twelve thousand: nobody samples vibration at 12 Hz.
    grouped = factor == 1 and re.fullmatch(r"([1-9]\d{0,2}(?:[ .,]\d{3})+)(?:[.,]\d{1,2})?", found[2])
    try:
        return factor * float(re.sub(r"\D", "", grouped[1]) if grouped else found[2].replace(",", "."))
    except ValueError:
        return None
