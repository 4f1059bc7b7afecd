"""What a SCADA is shown of a machine. `docs/protocols.md` lists the names."""

from dataclasses import dataclass

from brinell.diagnosis.schema import Diagnosis
from brinell.findings import LEVELS, Level, highest
from brinell.monitor.alarms import Alarm
from brinell.monitor.silence import seconds_to_silence
from brinell_edge.sparkplug.schema import DataType
from brinell_edge.sparkplug.topics import safe_name
from brinell_edge.sparkplug.writing import Value
from brinell_edge.summary import Summary

# Null says that something is not known. This says that there is nothing.
_NONE = "none"

type Values = dict[str, Value]


def is_silent(summary: Summary, now: float) -> bool:
    return now - summary.heard_at > seconds_to_silence(summary.every)


@dataclass(frozen=True, slots=True)
class Shown:
    """A point, parsed once."""

    summary: Summary
    is_silent: bool
    rank: tuple[int, int, float] | None
    """Sorts the worst first; None without a current diagnosis."""
    level: Level | None
    verdict: Values
    values: Values
    """With the verdict, and under the point's folder."""


def show_point(point: str, summary: Summary, earlier: Shown | None, *, is_silent: bool) -> Shown:
    """A channel that it has had before stays, as null: each change of the list would cost a birth."""
    last = summary.diagnosis()
    found = None if is_silent else last
    verdict = _verdict(found, "silent" if is_silent else None)
    own = verdict | _alarms(summary.alarms) | _process(found)
    channels = _channels(last) if last else {}
    own |= _nulled(channels) if is_silent else channels
    folder = f"Points/{safe_name(point)}"
    values = _nulled(earlier.values if earlier else {}) | {f"{folder}/{name}": value for name, value in own.items()}
    return Shown(summary, is_silent, found.rank if found else None, found.level if found else None, verdict, values)


def show_machine(name: str, points: dict[str, Shown]) -> Values:
    """Its state and its mode are its worst point's. Its level, zone and velocity are the highest of any."""
    judged = sorted((shown.rank, point) for point, shown in points.items() if shown.rank)
    worst = judged[0][1] if judged else None
    values = {"Name": _text(name), "Worst Point": _text(worst)} | (points[worst].verdict if worst else _verdict(None))
    if levels := [shown.level for shown in points.values() if shown.level]:
        values |= _level(highest(*levels))
    for metric in ("Zone", "Velocity RMS"):
        known = [shown.verdict[metric] for shown in points.values() if shown.verdict[metric].content is not None]
        values[metric] = max(known, default=values[metric])
    values |= _alarms([alarm for shown in points.values() for alarm in shown.summary.alarms])
    for shown in points.values():
        values |= shown.values
    return values


def _verdict(found: Diagnosis | None, state: str | None = None) -> Values:
    finding = found.findings[0] if found and found.findings else None
    values = {
        "Mode": _text(finding.mode if finding else _NONE),
        "Component": _text(finding.component if finding else _NONE),
        "Certainty": _text(finding.certainty if finding else _NONE),
        **_level(found.level if found else None),
        "Zone": _text(found.iso_zone if found else None),
        "Velocity RMS": _number(found.worst("velocity_rms") if found else None, "mm/s"),
    }
    return {"State": _text(found.state if found else state)} | (values if found else _nulled(values))


def _level(level: Level | None) -> Values:
    return {
        "Level": _text(level or _NONE),
        "Level Code": Value(DataType.INT32, LEVELS.index(level) + 1 if level else 0),
    }


def _alarms(alarms: list[Alarm]) -> Values:
    levels = [alarm.level for alarm in alarms if not alarm.is_closed]
    return {"Alarm": Value(DataType.BOOLEAN, bool(levels)), "Alarm Level": _text(highest(*levels) if levels else _NONE)}


def _process(found: Diagnosis | None) -> Values:
    return {
        "Speed": _number(found.rpm if found else None, "rpm"),
        "Load": _number(found.load if found else None),
        "Temperature": _number(found.temperature if found else None, "°C"),
        "Measured": Value(DataType.DATETIME, round(found.time.timestamp() * 1000) if found and found.time else None),
    }


def _channels(found: Diagnosis) -> Values:
    values: Values = {}
    for channel in found.indicators:
        folder = f"Channels/{safe_name(channel.channel)}"
        values |= {
            f"{folder}/RMS": _number(channel.rms, found.unit),
            f"{folder}/Peak": _number(channel.peak, found.unit),
            f"{folder}/Crest Factor": _number(channel.crest_factor),
            f"{folder}/Kurtosis": _number(channel.kurtosis),
            f"{folder}/Velocity RMS": _number(channel.velocity_rms, "mm/s"),
        }
    return values


def _nulled(values: Values) -> Values:
    return {name: Value(value.datatype, None, value.unit) for name, value in values.items()}


def _text(text: str | None) -> Value:
    return Value(DataType.STRING, text)


def _number(number: float | None, unit: str | None = None) -> Value:
    return Value(DataType.DOUBLE, number, unit)
