"""Cursors for a machine's components: its shafts, vanes, meshes, belts and supply, and its bearings' parts."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from brinell.detectors.bearing.sighting import Sighting
from brinell.machine.bearing import PARTS, Part
from brinell.machine.place import WHOLE_MACHINE, Place
from brinell.measure.sources import CLAIMED, Kind, Source, Sources
from brinell.report.figures import GREY, Trace, mode_colour, rounded

_NAMES: dict[Kind, str] = {"shaft": "1X", "vanes": "Vane pass", "mesh": "Mesh", "belt": "Belt", "supply": "2 x supply"}
_MODES: dict[Kind, str] = {"vanes": "looseness", "mesh": "gear", "belt": "belt", "supply": "electrical"}
_LINE_NAMES: dict[Part, str] = {"inner_race": "BPFI", "outer_race": "BPFO", "ball": "2 x BSF", "cage": "FTF"}
_BEARING_HARMONICS = 3


class Cursor(NamedTuple):
    name: str
    places: np.ndarray
    """In Hz."""
    colour: str
    is_found: bool = False
    height: float = 1
    """As a share of the chart's."""

    def trace(self, *, is_shown: bool = True) -> Trace:
        """One that is not shown waits in the legend."""
        dash, width = ("dash", 1.6) if self.is_found else ("dot", 0.9)
        return {
            "label": self.name,
            "x": [value for place in rounded(self.places, 7) for value in (place, place, None)],
            "y": [0, self.height, None] * len(self.places),
            "yaxis": "y2",
            "mode": "lines",
            "hoverinfo": "skip",
            "is_shown": is_shown,
            "line": {"color": self.colour, "dash": dash, "width": width},
        }


def of_the_train(sources: Sources, place: Place) -> list[Cursor]:
    kinds = [kind for kind in _NAMES if kind != "supply" or place.machine.supply_hz]
    return [_of_a_source(source, sources) for kind in kinds for source in sources.of_kind(kind)]


def _of_a_source(source: Source, sources: Sources) -> Cursor:
    colour = GREY if source == sources.own else mode_colour(_MODES.get(source.kind, "imbalance"))
    if source.kind == "supply":
        return Cursor(f"{_NAMES['supply']} {2 * source.hz:.1f} Hz", np.array([2 * source.hz]), colour)
    harmonics = 1 if source.kind == "shaft" and source != sources.own else CLAIMED[source.kind]
    whose = "" if source.shaft == WHOLE_MACHINE else f", {source.shaft}"
    return Cursor(f"{_NAMES[source.kind]} {source.hz:.1f} Hz{whose}", source.hz * np.arange(1, harmonics + 1), colour)


def of_the_bearings(place: Place, named: list[Sighting], shaft_hz: float) -> Iterator[Cursor]:
    """What was found where it was found, and the other parts where the bearing's first variant has them."""
    figures = {variant.component: variant.figures for variant in reversed(place.variants)}
    whose = {component: f", {component}" * (len(place.designations) > 1) for component in place.designations}
    found = {(sighting.component, sighting.part) for sighting in named if not sighting.is_guess}
    for component, part in product(reversed(figures), PARTS):
        if (component, part) not in found:
            yield _of_a_part(part, figures[component].order(part) * shaft_hz, whose[component])
    for sighting in named:
        part, own = sighting.part, None if sighting.is_guess else figures[sighting.component]
        cursor = _of_a_part(part, sighting.seen.order * shaft_hz, whose[sighting.component] if own else ", likely")
        yield cursor._replace(is_found=True)
        if spacing := shaft_hz * (1 if part == "inner_race" else own.ftf if own and part == "ball" else 0):
            sidebands = np.add.outer(cursor.places, [-spacing, spacing]).ravel()
            yield Cursor(f"Sidebands, {spacing:.1f} Hz", sidebands, cursor.colour, height=0.5)


def _of_a_part(part: Part, hz: float, whose: str) -> Cursor:
    harmonics = hz * np.arange(1, _BEARING_HARMONICS + 1)
    return Cursor(f"{_LINE_NAMES[part]} {hz:.1f} Hz{whose}", harmonics, mode_colour(part))
