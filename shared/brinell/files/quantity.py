"""What a column measures, as far as its name and unit tell."""

import re
from enum import IntEnum

from brinell.units import SCALES, known_unit

# What a sensor puts out before it is calibrated.
RAW_UNITS = {"v", "mv", "volt", "volts", "count", "counts", "lsb", "raw", "adc"}
# Of what does not follow a machine's vibration at all, and of what does but is not acceleration.
_SLOW_UNITS = re.compile(r"s|sec|seconds|[munμµ]s|nm|m?a|k?w|%|%rh|rpm|k?hz|°[cf]|deg[cf]|m?bar|hpa")
_OTHER_UNITS = re.compile(
    r"k?n|newtons?|lbf|°|deg|rad|(°|deg|rad)/s(ec)?|m?dps|[km]?pa|psi|dba?|[uμµm]t|gauss|[cmuμµ]?m|mils?|([cmuμµ]?m|in)/s|ips"
)
# A column in m/s is more often a speed of travel.
_VIBRATION_VELOCITIES = ("mm/s", "in/s")
_FOREIGN_ACCELERATION = re.compile(r"(cm|in|ft|[uμµ]m)/s(ec)?\^?[2²]|gal|[uμµ]g")

_ACCELERATION_WORD = re.compile(r"acc(el\w*|eler\w*)?[xyz]?|acel\w*|beschl\w*|vib\w*|a[xyz]")
_AXIS = re.compile(r"(axis )?([xyzhva]|hori\w*|vert\w*|axial|radial|tangential)( axis)?")
# A magnetometer's G is a gauss, and a magnitude is made from the other columns: a unit of acceleration proves nothing.
_MAGNET_WORD = re.compile(r"mag[xyz]?|magnet(ic|o\w*)|magnitude|compass")
_SLOW_WORD = re.compile(
    r"temp(erature)?|batt(ery)?|vbat|rssi|status|label|class|load|torque|current|id|samplerate|rate|fs|tacho?(meter)?"
    r"|rpm|speed|humidity|supply|keyphasor"
)
_OTHER_WORD = re.compile(
    r"gyr\w*|angular|angle|roll|pitch|yaw|quat\w*|mic(rophone)?|audio|sound|pressure|force|velocity|displacement"
)


class Likeness(IntEnum):
    """How surely a column is acceleration. Of a file's columns, those of the highest kind are judged."""

    NO_VIBRATION = 1
    """Never judged unless it is asked for."""
    OTHER = 2
    VELOCITY = 3
    RAW = 4
    UNKNOWN = 5
    NAMED = 6
    STATED = 7


def is_unit(cell: str) -> bool:
    plain = cell.strip("[]() ").casefold()
    is_other = any(units.fullmatch(plain) for units in (_SLOW_UNITS, _OTHER_UNITS, _FOREIGN_ACCELERATION))
    return bool(known_unit(plain) or is_other) or plain in RAW_UNITS or plain == "-"


def likeness(name: str, unit: str | None, common_unit: str | None = None) -> Likeness:
    """``unit`` is the column's own, and ``common_unit`` one that the file states for all."""
    words, spelt = _words(name), (unit or "").casefold()
    if _SLOW_UNITS.fullmatch(spelt):
        return Likeness.NO_VIBRATION
    if known_unit(spelt or common_unit or "") in _VIBRATION_VELOCITIES and not any(map(_SLOW_WORD.fullmatch, words)):
        return Likeness.VELOCITY
    if any(map(_MAGNET_WORD.fullmatch, words)) or _OTHER_UNITS.fullmatch(spelt):
        return Likeness.OTHER
    if known_unit(spelt) in SCALES:
        return Likeness.STATED
    is_named = any(map(_ACCELERATION_WORD.fullmatch, words)) or _AXIS.fullmatch(" ".join(words))
    if not is_named and any(map(_OTHER_WORD.fullmatch, words)):
        return Likeness.OTHER
    if not is_named and any(map(_SLOW_WORD.fullmatch, words)):
        return Likeness.NO_VIBRATION
    if not unit and known_unit(common_unit or "") in SCALES:
        return Likeness.STATED
    if is_named or _FOREIGN_ACCELERATION.fullmatch(spelt):
        return Likeness.NAMED
    return Likeness.RAW if spelt in RAW_UNITS else Likeness.UNKNOWN


def _words(name: str) -> list[str]:
    """Of `Gyro X`, `gyro_x` and `GyroX` alike. Of `run.mic`, only the last part says what it is."""
    own = re.sub(r".*\.(?=[^\W\d])", "", name)
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", own).casefold())
