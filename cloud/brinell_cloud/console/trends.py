"""A point's trends, with its baseline, the ISO zones and its alarms marked."""

from typing import Any

from brinell.diagnosis.reasons import PART_NAMES
from brinell.diagnosis.severity import ZONE_LIMITS
from brinell.machine.bearing import PARTS
from brinell.report.figures import GREY, PART_COLOURS, Figure, figure
from brinell_cloud.plant.alarms import title
from brinell_cloud.store.database import Row

_ZONE_COLOURS = {"B": "#15703c", "C": "#b7791f", "D": "#b42318"}


def trend_figures(point: Row, trend: Row, alarms: list[Row]) -> list[Figure]:
    times = trend["time"]
    if not times:
        return []
    shown = [alarm for alarm in alarms if times[0] <= alarm["raised"]]

    def series(name: str, key: str, colour: str = "#2563eb") -> dict[str, Any]:
        style = {
            "line": {"width": 1.5, "color": colour},
            "marker": {"size": 4},
            "mode": "lines+markers" if len(times) < 80 else "lines",
        }
        return {"name": name, "x": times, "y": trend[key]} | style

    def level(name: str, value: float, colour: str) -> dict[str, Any]:
        style = {"mode": "lines", "line": {"width": 1, "dash": "dash", "color": colour}, "hoverinfo": "name+y"}
        return {"name": name, "x": [times[0], times[-1]], "y": [value, value]} | style

    def chart(heading: str, axis: str, traces: list[dict[str, Any]]) -> Figure:
        top = max((value for trace in traces for value in trace["y"] if value is not None), default=1)
        marks = {
            "name": "Alarm",
            "x": [alarm["raised"] for alarm in shown],
            "y": [1.08 * top] * len(shown),
            "text": list(map(title, shown)),
            "mode": "markers",
            "hoverinfo": "x+text",
            "marker": {"symbol": "triangle-down", "size": 11, "color": "#b42318"},
        }
        layout = {"xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero"}, "showlegend": True, "hoverdistance": -1}
        return figure(heading, "Local time", axis, traces + [marks] * bool(shown), **layout)

    baseline = ((point["diagnosis"] or {}).get("baseline") or {}).get("rms")
    limits = ZONE_LIMITS.get(point["settings"]["machine_class"], ())
    evidence = [series(PART_NAMES[part].capitalize(), part, PART_COLOURS[part]) for part in PARTS]
    zones = [
        level(f"Zone {zone}", limit, colour)
        for (zone, colour), limit in zip(_ZONE_COLOURS.items(), limits, strict=False)
    ]
    overall = [series("RMS", "rms"), *([level("Baseline", baseline, GREY)] if baseline else [])]
    figures = [
        chart("Evidence for each part", "Score", [*evidence, level("Clear signature", 1, GREY)]),
        chart("Overall level", f"Acceleration RMS ({trend['unit'] or 'unit unknown'})", overall),
        chart("Severity", "Velocity RMS (mm/s)", [series("Velocity", "velocity_rms"), *zones]),
    ]
    return [shown for shown in figures if any(value is not None for value in shown["data"][0]["y"])]
