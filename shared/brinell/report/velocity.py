"""The velocity spectrum, with a cursor for each of the machine's shafts, vanes, meshes and belts, and its supply."""

import numpy as np

from brinell.machine.place import WHOLE_MACHINE
from brinell.measure.measurements import Measurements
from brinell.measure.sources import CLAIMED, Kind, Source, Sources
from brinell.measure.velocity import TOP_HZ
from brinell.report.figures import GREY, Figure, cursors, extremes, figure, line, mode_colour

_NAMES: dict[Kind, str] = {"shaft": "1X", "vanes": "Vane pass", "mesh": "Mesh", "belt": "Belt", "supply": "2 x supply"}
_MODES: dict[Kind, str] = {"vanes": "looseness", "mesh": "gear", "belt": "belt", "supply": "electrical"}
# It opens on so many orders of the point's shaft, and starts at the second.
_FIRST_VIEW, _LOWEST_ORDER = 12.5, 0.1


def velocity_spectrum(measured: Measurements, sources: Sources) -> Figure:
    recording, shaft_hz = measured.signal.recording, sources.own.hz
    kinds = [kind for kind in _NAMES if kind != "supply" or measured.place.machine.supply_hz]
    marked = [source for kind in kinds for source in sources.of_kind(kind)]
    top = min(max(TOP_HZ, _FIRST_VIEW * shaft_hz, *(1.5 * source.hz for source in marked)), sources.tones.top_hz)
    frequencies, velocities = sources.tones.velocities(_LOWEST_ORDER * shaft_hz, top)
    height = 1.08 * float(velocities.max(initial=0))
    curves = zip(recording.channels, velocities, map(extremes, velocities), strict=True)
    traces = [line(name, frequencies[kept], own[kept], width=1) for name, own, kept in curves]
    traces += [
        cursors(_name(source), places[places < top], height, _colour(source, sources), "dot")
        for source in marked
        if (places := _places(source, sources))[0] < top
    ]
    quantity = f"Velocity ({'mm/s' if recording.unit else 'unit unknown'}), RMS"
    view = {"range": [0, min(_FIRST_VIEW * shaft_hz, top)]}
    return figure("Velocity spectrum", "Frequency (Hz)", quantity, traces, xaxis=view)


def _places(source: Source, sources: Sources) -> np.ndarray:
    if source.kind == "supply":
        return np.array([2 * source.hz])
    is_another_shaft = source.kind == "shaft" and source != sources.own
    return source.hz * np.arange(1, (1 if is_another_shaft else CLAIMED[source.kind]) + 1)


def _name(source: Source) -> str:
    whose = "" if source.shaft == WHOLE_MACHINE or source.kind == "supply" else f", {source.shaft}"
    return f"{_NAMES[source.kind]} {source.hz * (2 if source.kind == 'supply' else 1):.1f} Hz{whose}"


def _colour(source: Source, sources: Sources) -> str:
    return GREY if source == sources.own else mode_colour(_MODES.get(source.kind, "imbalance"))
