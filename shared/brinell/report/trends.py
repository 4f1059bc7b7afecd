"""A point's trends as charts, with its baseline, its limits and its alarms marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle
from typing import NamedTuple

from brinell.diagnosis.schema import Diagnosis
from brinell.machine.place import Place
from brinell.machine.zones import ZONE_LIMITS
from brinell.modes import is_sized_in_velocity, mode
from brinell.report.figures import CHANNEL_COLOURS, GREY, Figure, Moment, Trace, figure, mode_colour
from brinell.units import GRAVITY, SCALES

Series = Sequence[float | None]

_GREEN, _AMBER, _RED, _BLUE = "#15703c", "#b7791f", "#b42318", "#2563eb"
AXIS_LEVELS = ("rms", "velocity_rms")
_FEW = 80
# A limit this many times above every value would flatten the curves, and is not drawn.
_FAR_OFF = 5


@dataclass(frozen=True)
class Trend:
    unit: str | None
    time: Sequence[Moment]
    levels: dict[str, Series]
    scores: dict[str, Series]
    sizes: dict[str, Series]
    """Both by mode."""
    axes: dict[str, dict[str, Series]]
    """For each of `AXIS_LEVELS`, by channel."""


class Mark(NamedTuple):
    time: Moment
    text: str
    is_repair: bool = False


class _Line(NamedTuple):
    name: str
    value: float
    colour: str


def trend_figures(trend: Trend, place: Place, latest: Diagnosis | None, marks: list[Mark], axis: str) -> list[Figure]:
    return [
        _chart(heading, axis, quantity, trend.time, curves, lines, marks)
        for heading, quantity, curves, lines in _charts(trend, place, latest)
        if curves
    ]


def _charts(
    trend: Trend, place: Place, latest: Diagnosis | None
) -> Iterator[tuple[str, str, list[Trace], list[_Line]]]:
    unit, nameplate = trend.unit or "unit unknown", place.nameplate
    in_g = GRAVITY / SCALES[trend.unit] if trend.unit else None
    # The last diagnosis may be in another unit than the readings.
    scale = SCALES[latest.unit] / SCALES[trend.unit] if latest and latest.unit and trend.unit else 1

    def by_mode(table: dict[str, Series]) -> list[Trace]:
        named = ((mode(name).title.capitalize(), values, mode_colour(name)) for name, values in table.items())
        return [curve for entry in named for curve in _curve(trend.time, *entry)]

    def overall(name: str, key: str) -> list[Trace]:
        """A curve for each axis. Older readings may have only the strongest one's value."""
        axes, strongest = trend.axes.get(key, {}), trend.levels[key]
        if len(axes) < 2:
            return _curve(trend.time, name, strongest, _BLUE)
        coloured = zip(axes.items(), cycle(CHANNEL_COLOURS))
        curves = [curve for (axis, values), colour in coloured for curve in _curve(trend.time, axis, values, colour)]
        rest = [None if any(own) else value for value, *own in zip(strongest, *axes.values(), strict=True)]
        return curves + _curve(trend.time, "Strongest axis", rest, GREY)

    def sizes(*, of_velocity: bool) -> tuple[list[Trace], list[_Line]]:
        own = {name: values for name, values in trend.sizes.items() if is_sized_in_velocity(name) == of_velocity}
        limit = next((found.limit for found in (latest.findings if latest else []) if found.mode in own), None)
        return by_mode(own), [_Line("Act", limit * (1 if of_velocity else scale), _RED)] if limit else []

    yield "Size of each finding", f"Acceleration ({unit})", *sizes(of_velocity=False)
    yield "Tones of each finding, and vane pass", "Velocity RMS (mm/s)", *sizes(of_velocity=True)
    yield "Evidence for each mode", "Score", by_mode(trend.scores), [_Line("Clear signature", 1, GREY)]
    usual = latest.baseline.rms if latest and latest.baseline else None
    lines = [_Line("Baseline", usual * scale, GREY)] if usual else []
    lines += _own_limits(nameplate.acceleration_limits, in_g) if in_g else []
    yield "Overall level", f"Acceleration RMS ({unit})", overall("RMS", "rms"), lines
    limits = ZONE_LIMITS[place.machine_class] if place.machine_class else ()
    zones = list(map(_Line, ("Zone B", "Zone C", "Zone D"), limits, (_GREEN, _AMBER, _RED), strict=False))
    lines = _own_limits(nameplate.velocity_limits, 1) or zones
    yield "Severity", "Velocity RMS (mm/s)", overall("Velocity", "velocity_rms"), lines
    yield "Temperature", "°C", overall("Temperature", "temperature"), _own_limits(nameplate.temperature_limits, 1)
    yield "Load", "As it was given", overall("Load", "load"), []


def _own_limits(limits: tuple[float, float] | None, scale: float) -> list[_Line]:
    return [_Line("Plan", limits[0] * scale, _AMBER), _Line("Act", limits[1] * scale, _RED)] if limits else []


def _curve(times: Sequence[Moment], name: str, values: Series, colour: str) -> list[Trace]:
    """None if it has no values."""
    if all(value is None for value in values):
        return []
    style = {"line": {"width": 1.5, "color": colour}, "marker": {"size": 4}}
    is_sparse = len(times) < _FEW or None in values  # A value between two gaps has no line.
    return [{"name": escape(name), "x": times, "y": values, "mode": "lines+markers" if is_sparse else "lines"} | style]


def _chart(
    heading: str,
    axis: str,
    quantity: str,
    times: Sequence[Moment],
    curves: list[Trace],
    lines: list[_Line],
    marks: list[Mark],
) -> Figure:
    top = max(value for curve in curves for value in curve["y"] if value is not None)
    lines = [line for line in lines if line.name != "Act" or line.value <= _FAR_OFF * top]
    top = max([top, *(line.value for line in lines)])
    traces = curves + [
        {
            "name": line.name,
            "x": [times[0], times[-1]],
            "y": [line.value] * 2,
            "mode": "lines",
            "line": {"width": 1, "dash": "dash", "color": line.colour},
            "hoverinfo": "skip",  # Or a click near it would count for one of its ends.
        }
        for line in lines
    ]
    kinds = (("Alarm", False, "triangle-down", _RED), ("Repair", True, "diamond", _GREEN))
    traces += [
        {
            "name": name,
            "x": [mark.time for mark in own],
            "y": [1.08 * top] * len(own),
            "text": [escape(mark.text) for mark in own],
            "mode": "markers",
            "hoverinfo": "x+text",
            "marker": {"symbol": symbol, "size": 11, "color": colour},
        }
        for name, is_repair, symbol, colour in kinds
        if (own := [mark for mark in marks if mark.is_repair == is_repair])
    ]
    layout = {"xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero"}, "showlegend": True}
    return figure(heading, axis, quantity, traces, hovermode="x", hoverdistance=-1, **layout)
