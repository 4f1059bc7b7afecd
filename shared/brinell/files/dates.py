"""When each of a point's files was measured."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from brinell.errors import InputError, explain
from brinell.fields import DAY, in_a_zone
from brinell.files.sheet import read_sheet
from brinell.recording import COLDEST, HOTTEST, MAX_RPM

# A date with its year first, and perhaps a time and a zone: 2004.02.12.10.32.39, 20240305_1030, 2024-03-05T10:30+01:00.
_DATE = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>[-._]?)(?P<month>[01]\d)(?P=mark)(?P<day>[0-3]\d)"
    r"(?:[-._ T]*(?P<hour>[0-2]\d)[-._:h]?(?P<minute>[0-5]\d)(?:[-._:m]?(?P<second>[0-5]\d))?"
    r"(?P<zone>\+\d\d:?\d\d)?(?! ?(?i:rpm|hz)))?(?!\d)"
)
# Seconds or milliseconds since 1970, from 2001 to 2033.
_STAMP = re.compile(r"(?<![\d.])(1\d{9})(?:\d{3})?(?!\d)")
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": DAY}
_FOLDERS_LOOKED_AT = 2


@dataclass(frozen=True)
class Dated:
    path: Path
    time: datetime
    rpm: float | None = None
    load: float | None = None
    temperature: float | None = None


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    file: str
    time: datetime
    rpm: float | None = Field(None, ge=0, le=MAX_RPM)
    load: float | None = None
    temperature: float | None = Field(None, ge=COLDEST, le=HOTTEST)


def date_in_name(path: Path, zone: tzinfo = UTC) -> datetime | None:
    """In the file's name, or else in that of a folder just above it. ``zone`` is for one that names none."""
    for name in reversed(path.absolute().parts[-1 - _FOLDERS_LOOKED_AT :]):
        for found in _DATE.finditer(name):
            part = found.groupdict("00")
            try:
                time = datetime.fromisoformat(
                    "{year}{month}{day}T{hour}{minute}{second}".format(**part) + (found["zone"] or "")
                )
                return time.replace(tzinfo=time.tzinfo or zone)
            except ValueError:  # A serial number that only looks like a date.
                continue
        if name == path.name and (stamp := _STAMP.search(name)):
            return datetime.fromtimestamp(int(stamp[1]), UTC)
    return None


def read_dates(path: Path) -> list[Dated]:
    """From a CSV with the columns `file` and `time`, and perhaps `rpm`, `load` and `temperature`."""
    listed = []
    for row in read_sheet(path, "the list", ["file", "time"], _Row.model_fields):
        numbers = {key: row.values[key].replace(",", ".") for key in row.values.keys() & {"rpm", "load", "temperature"}}
        try:
            own = _Row.model_validate(row.values | numbers)
        except ValidationError as error:
            raise InputError(f"{row.place}: {explain(error)}; a time is written as 2025-03-31 14:30") from error
        file = path.parent / own.file.replace("\\", "/")
        listed.append(Dated(file, in_a_zone(own.time), own.rpm, own.load, own.temperature))
    if not listed:
        raise InputError(f"{path.name} lists no recordings")
    return listed


def parse_interval(text: str) -> timedelta:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|min|h|d)", text.strip())
    if not found or not float(found[1]):
        raise InputError(f"{text!r} is no interval; write it as 30s, 10min, 4h or 7d")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])
