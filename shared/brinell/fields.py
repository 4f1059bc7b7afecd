"""Values that are stored and sent, with the limits that every reader holds them to."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, StringConstraints

# Of a point, a gateway or a model: safe in a topic, a URL and a file name.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
DAY = 86_400
# In seconds since 1970.
END_OF_TIME = 5e9
Time = Annotated[float, Field(ge=0, lt=END_OF_TIME)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
# PostgreSQL cannot store a NUL character.
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
LongText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00]*$")]


def _known_zone(name: str) -> str:
    if name not in _zones():
        raise ValueError("it must be the name of a time zone, such as Europe/Berlin")
    return name


_zones = cache(available_timezones)
ZoneName = Annotated[Text, AfterValidator(_known_zone)]


def in_a_zone(time: datetime) -> datetime:
    """A time with no zone is in UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC)


def derived_id(*parts: object) -> str:
    """The same wherever and whenever it is made of the same parts."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def derived_number(*parts: object) -> int:
    """The same as a number of 52 bits, which JavaScript holds exactly."""
    return int(derived_id(*parts)[:13], 16)
