"""Bearings' names as people write them: `SKF 6312-2Z/C3` is SKF's 6312."""

import re
from functools import lru_cache
from typing import NamedTuple

_MAKERS = "SKF|FAG|INA|SCHAEFFLER|NSK|RHP|NTN|SNR|KOYO|JTEKT|NACHI|TIMKEN|FAFNIR|ZKL|NKE|GMN|MRC|LDK|REXNORD"
_MAKER = re.compile(rf"(?<![A-Z])({_MAKERS})(?![A-Z])|^({_MAKERS})(?=N[UJ ]?P?\d)")
# A prefix is for the steel or the grease, and a suffix for seals, shields, cage and clearance. Neither moves an order.
_STANDARD = re.compile(
    r"(?:(?:E2\.|W|SS?)[ -]?(?=6))?(?P<rollers>N(?:UP|U|J)?[ -]?)?"
    r"(?P<number>(?(rollers)\d{3,4}|(?:2\d{4}|\d{4})))(?:(?:2[RZ]|[-/., A-Z])[-/., \w]*)?"
)
# The cylindrical roller types differ in their flanges, and share their sizes.
_CYLINDRICAL = "NU"


class Name(NamedTuple):
    designation: str
    maker: str | None = None


@lru_cache(maxsize=4096)
def as_written(text: str) -> Name:
    """In capitals and without separators, but with its suffixes."""
    maker, rest = _without_maker(text)
    return Name(re.sub(r"[-/., ]", "", rest), maker)


@lru_cache(maxsize=4096)
def basic(text: str) -> Name:
    """Without prefix and suffixes, if it is a standard bearing's."""
    maker, rest = _without_maker(text)
    if not (standard := _STANDARD.fullmatch(rest)):
        return as_written(text)
    return Name((_CYLINDRICAL if standard["rollers"] else "") + standard["number"], maker)


def _without_maker(text: str) -> tuple[str | None, str]:
    capitals = re.sub(r"[\u2010-\u2015]", "-", " ".join(text.upper().split()))
    maker = _MAKER.search(capitals)
    return maker and maker[0], _MAKER.sub("", capitals, 1).strip(" -,()")
