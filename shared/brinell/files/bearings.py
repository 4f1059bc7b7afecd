"""A user's own table of bearings."""

from os import PathLike
from pathlib import Path

from brinell.errors import InputError
from brinell.files.sheet import SheetRow, read_sheet
from brinell.machine.bearing import Bearing
from brinell.machine.catalogue import Entry, use_own
from brinell.machine.names import as_written

_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_GEOMETRY = ("elements", "element_diameter", "pitch_diameter", "contact_angle")


def load_bearings(path: str | PathLike[str] | None) -> None:
    """Know the bearings of that CSV by name in this process, in place of any table before. None for no table."""
    known = ["designation", "maker", *_ORDERS, *_GEOMETRY]
    use_own([_entry(row) for row in read_sheet(Path(path), "bearing table", ["designation"], known)] if path else [])


def _entry(row: SheetRow) -> Entry:
    try:
        name = as_written(row.values.get("designation", ""))
        if not name.designation or set(name.designation) & set(":="):
            raise InputError("it needs a designation, with no colon or equals sign in it")
        return Entry(name.designation, row.values.get("maker") or name.maker, _figures(row).as_text, "own")
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None


def _figures(row: SheetRow) -> Bearing:
    def given(keys: tuple[str, ...]) -> dict[str, str]:
        return {key: row.values[key].replace(",", ".") for key in keys if key in row.values}

    orders, geometry = given(_ORDERS), given(_GEOMETRY)
    for key, value in (orders | geometry).items():
        if not value.replace(".", "", 1).isdecimal():
            raise InputError(f"{key} {row.values[key]!r} is not a number")
    if orders.keys() >= set(_ORDERS[:2]):
        return Bearing.parse(",".join(f"{key}={value}" for key, value in orders.items()))
    if geometry.keys() >= set(_GEOMETRY[:3]):
        return Bearing.parse(":".join(geometry.values()))
    raise InputError("it needs bpfo and bpfi, or elements, element_diameter and pitch_diameter")
