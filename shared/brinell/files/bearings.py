"""A user's own table of bearings."""

from os import PathLike
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from brinell.errors import InputError, validated
from brinell.files.sheet import SheetRow, read_sheet
from brinell.machine.bearing import Bearing
from brinell.machine.catalogue import Entry, use_own
from brinell.machine.names import as_written

_NAMES = ("designation", "maker")


class _Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    designation: str = Field(max_length=60)
    maker: str | None = Field(None, max_length=40)
    bpfo: float | None = None
    bpfi: float | None = None
    bsf: float | None = None
    ftf: float | None = None
    elements: int | None = None
    element_diameter: float | None = None
    pitch_diameter: float | None = None
    contact_angle: float = 0

    @property
    def figures(self) -> Bearing:
        if self.bpfo and self.bpfi:
            return Bearing.from_orders(self.bpfo, self.bpfi, self.bsf, self.ftf)
        if self.elements and self.element_diameter and self.pitch_diameter:
            return Bearing.from_geometry(self.elements, self.element_diameter, self.pitch_diameter, self.contact_angle)
        raise InputError("it needs bpfo and bpfi, or elements, element_diameter and pitch_diameter")


def load_bearings(path: str | PathLike[str] | None) -> None:
    """Know the bearings of that CSV by name in this process, in place of any table before. None for no table."""
    rows = read_sheet(Path(path), "bearing table", ["designation"], _Row.model_fields) if path else []
    if path and not rows:
        raise InputError(f"bearing table {path} lists no bearings")
    use_own([_entry(row) for row in rows])


def _entry(cells: SheetRow) -> Entry:
    known = {key: value for key, value in cells.values.items() if key in _Row.model_fields}
    try:
        row = validated(_Row, **{key: text if key in _NAMES else text.replace(",", ".") for key, text in known.items()})
        name = as_written(row.designation)
        if not name.designation or set(name.designation) & set(":="):
            raise InputError("a designation is a name, with no colon or equals sign in it")
        return Entry(row.designation, row.maker or name.maker, row.figures.as_text, "own")
    except InputError as error:
        raise InputError(f"{cells.place}: {error}") from None
