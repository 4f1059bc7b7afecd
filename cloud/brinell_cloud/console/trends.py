"""A point's trends, with its baseline, the ISO zones and its alarms marked."""

from collections.abc import Sequence
from html import escape
from typing import Any

from brinell.machine.zones import ZONE_LIMITS
from brinell.modes import mode
from brinell.report.figures import GREY, Figure, figure, mode_colour
from brinell_cloud.plant.readings import Series, Trend
from brinell_cloud.store.tables import Alarm, Point

_ZONE_COLOURS = {"B": "#15703c", "C": "#b7791f", "D": "#b42318"}


def trend_figures(point: Point, trend: Trend, alarms: Sequence[Alarm]) -> list[Figure]:
    times = trend.time
    if not times:
        return []
    shown = [alarm for alarm in alarms if times[0] <= alarm.raised]

    def series(name: str, values: Series, colour: str = "#2563eb") -> dict[str, Any]:
        style = {
            "line": {"width": 1.5, "color": colour},
            "marker": {"size": 4},
            "mode": "lines+markers" if len(times) < 80 else "lines",
        }
        return {"name": name, "x": times, "y": values} | style

    def level(name: str, value: float, colour: str) -> dict[str, Any]:
        style = {"mode": "lines", "line": {"width": 1, "dash": "dash", "color": colour}, "hoverinfo": "name+y"}
        return {"name": name, "x": [times[0], times[-1]], "y": [value, value]} | style

    def chart(heading: str, axis: str, traces: list[dict[str, Any]]) -> Figure:
        top = max((value for trace in traces for value in trace["y"] if value is not None), default=1)
        marks = {
            "name": "Alarm",
            "x": [alarm.raised for alarm in shown],
            "y": [1.08 * top] * len(shown),
            "text": [escape(alarm.condition.title) for alarm in shown],
            "mode": "markers",
            "hoverinfo": "x+text",
            "marker": {"symbol": "triangle-down", "size": 11, "color": "#b42318"},
        }
        layout = {"xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero"}, "showlegend": True, "hoverdistance": -1}
        return figure(heading, "Local time", axis, traces + [marks] * bool(shown), **layout)

    baseline = point.diagnosis.baseline.rms if point.diagnosis and point.diagnosis.baseline else None
    machine_class = point.place.machine_class
    limits = ZONE_LIMITS[machine_class] if machine_class else ()
    evidence = [
        series(mode(name).title.capitalize(), scores, mode_colour(name))
        for name, scores in trend.scores.items()
        if _has_values(scores)
    ]
    zones = [
        level(f"Zone {zone}", limit, colour)
        for (zone, colour), limit in zip(_ZONE_COLOURS.items(), limits, strict=False)
    ]
    rms, velocity, figures = trend.levels["rms"], trend.levels["velocity_rms"], []
    if evidence:
        figures.append(chart("Evidence for each mode", "Score", [*evidence, level("Clear signature", 1, GREY)]))
    if _has_values(rms):
        overall = [series("RMS", rms), *([level("Baseline", baseline, GREY)] if baseline else [])]
        figures.append(chart("Overall level", f"Acceleration RMS ({trend.unit or 'unit unknown'})", overall))
    if _has_values(velocity):
        figures.append(chart("Severity", "Velocity RMS (mm/s)", [series("Velocity", velocity), *zones]))
    return figures


def _has_values(series: Series) -> bool:
    return any(value is not None for value in series)
