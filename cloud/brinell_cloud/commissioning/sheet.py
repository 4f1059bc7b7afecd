"""The spreadsheet's columns, and reading and writing its rows."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Json
from sqlalchemy import select

from brinell.errors import InputError, validated
from brinell.fields import Name, Text
from brinell.files.formats import naming
from brinell.files.sheet import OVERLONG, SheetRow, as_number, as_word, sheet_rows
from brinell.machine.bearing import BearingText
from brinell.machine.nameplate import Axes
from brinell.machine.train import Machine, Rpm, ShaftName
from brinell.machine.zones import MachineClass
from brinell.spreadsheet import to_csv
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Criticality, Point

MAX_ROWS = 20_000
# An empty cell changes nothing, and one with this takes the value away.
NOTHING = "-"
_REQUIRED = ["machine", "point"]


class Row(BaseModel):
    """A field that is not set had an empty cell."""

    model_config = ConfigDict(allow_inf_nan=False)

    area: Text | None = None
    machine: Text | None
    shaft: ShaftName | None = None
    point: Name
    name: Text | None = None
    rpm: Rpm | None = None
    bearing: BearingText | None = None
    machine_class: MachineClass | None = None
    axes: Axes | None = None
    gateway: Name | None = None
    criticality: Criticality | None = None
    train: Json[Machine] | None = None
    """The machine's description."""


@dataclass(frozen=True, order=True)
class Mistake:
    row: int
    message: str


@dataclass(frozen=True)
class Sheet:
    rows: dict[int, Row]
    """The sound ones, by their number in the file."""
    mistakes: list[Mistake]
    ignored_columns: list[str]


def read(path: Path) -> Sheet:
    with naming(path.name):
        written = sheet_rows(path, _REQUIRED, Row.model_fields)
        if not 0 < len(written) <= MAX_ROWS:
            raise InputError(f"it has {len(written):,} rows below its header, and must have from 1 to {MAX_ROWS:,}")
    rows, mistakes, first_lines = {}, [], dict[str, int]()
    for cells in written:
        try:
            row = _checked(cells)
            if (first := first_lines.setdefault(row.point, cells.line)) != cells.line:
                raise InputError(f"point {row.point} is in row {first} already")
            rows[cells.line] = row
        except InputError as error:
            mistakes.append(Mistake(cells.line, str(error)))
    ignored = {column for cells in written for column in cells.values} - Row.model_fields.keys()
    return Sheet(rows, mistakes, sorted(filter(None, ignored)))


def _checked(cells: SheetRow) -> Row:
    if cells.is_overlong:
        raise InputError(OVERLONG)
    values = {column: _tidied(column, text) for column, text in cells.values.items() if column in Row.model_fields}
    return validated(Row, **values)


def _tidied(column: str, text: str) -> str | None:
    if text == NOTHING:
        return None
    if column == "rpm":
        try:
            return as_number(text)
        except InputError as error:
            raise InputError(f"rpm: {error}") from error
    return as_word(text.replace(",", " ")) if column in ("machine_class", "criticality") else text


def export(db: Database) -> bytes:
    """Every point in service. What is said of a machine stands in its first row."""
    with db.read() as session:
        points = session.scalars(select(Point).filter_by(retired=None)).all()
    rows, seen = [], set()
    for point in sorted(points, key=lambda point: (point.machine.address or "" if point.machine else "", point.id)):
        machine, values = point.machine, dict(point.settings) | {"point": point.id, "gateway": point.gateway}
        values |= {"area": machine.area} if machine else {"machine": NOTHING}
        if machine and machine.id not in seen:
            described = machine.description.model_dump_json(exclude_defaults=True)
            values |= {"criticality": machine.criticality, "train": None if described == "{}" else described}
            seen.add(machine.id)
        values["rpm"] = _unmistakable(rpm) if (rpm := point.settings.rpm) else None
        rows.append([values.get(column) for column in Row.model_fields])
    return to_csv(list(Row.model_fields), rows)


def _unmistakable(rpm: float) -> int | str:
    """Three decimals would read as a thousands separator."""
    return int(rpm) if rpm.is_integer() else str(rpm) + "0" * (len(str(rpm).partition(".")[2]) == 3)
