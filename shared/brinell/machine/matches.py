"""The catalogue's bearings that strike at a given order."""

from brinell.machine.bearing import Bearing, Part
from brinell.machine.catalogue import Entry, entries

# An order fits within this share: slip, and the error of derived figures.
MATCH = 0.015


def struck_at(order: float, part: Part, tolerance: float) -> list[Entry]:
    """``tolerance`` is a share of the order."""
    with_figures = [(entry, Bearing.parse(entry.figures)) for entry in entries() if entry.figures]
    return [entry for entry, bearing in with_figures if abs(order / bearing.order(part) - 1) <= tolerance]
