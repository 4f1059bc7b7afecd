"""Finding bearings in the catalogue, by their name or by the order at which they strike."""

from dataclasses import asdict, dataclass

from brinell.machine.bearing import PARTS, Bearing, Part
from brinell.machine.catalogue import Entry, Origin, entries, look_up, sizes
from brinell.machine.names import as_written

# An order fits within this share: slip, and the error of derived figures.
MATCH = 0.015


def struck_at(order: float, part: Part, tolerance: float) -> list[Entry]:
    """``tolerance`` is a share of the order."""
    with_figures = [(entry, Bearing.parse(entry.figures)) for entry in entries() if entry.figures]
    return [entry for entry, bearing in with_figures if abs(order / bearing.order(part) - 1) <= tolerance]


@dataclass(frozen=True)
class Listed:
    """An entry as people look it up. The orders are null where only the size is known."""

    designation: str
    maker: str | None
    origin: Origin
    size_mm: str | None
    bpfo: float | None = None
    bpfi: float | None = None
    bsf: float | None = None
    ftf: float | None = None


def search(name: str, order: float | None = None) -> list[Listed]:
    """By a name as it stands on the box or the start of one, and by an order at which one of its parts is struck."""
    start = as_written(name).designation
    found = look_up(name) or [own for own in entries() if as_written(own.designation).designation.startswith(start)]
    if order is not None:
        fitting = {entry for part in PARTS for entry in struck_at(order, part, MATCH)}
        found = [entry for entry in found if entry in fitting]
    return [_listed(entry) for entry in found]


def _listed(entry: Entry) -> Listed:
    orders = asdict(Bearing.parse(entry.figures)) if entry.figures else {}
    return Listed(entry.designation, entry.maker, entry.origin, sizes().get(entry.designation), **orders)
