"""A CSV that a person keeps by hand or in a spreadsheet: a header with known columns, and a row for each thing."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from brinell.errors import InputError
from brinell.files.dialect import cells, decode
from brinell.spreadsheet import from_cell

MAX_SHEET_BYTES = 16 * 2**20
_MOST_TITLE_LINES = 50


@dataclass(frozen=True)
class SheetRow:
    place: str
    """Where it stands, for messages."""
    values: dict[str, str]
    """Of the cells that are not empty, by column."""


def read_sheet(path: Path, kind: str, required: list[str], known: Collection[str]) -> list[SheetRow]:
    """Rows that are empty or start with `#` are left out."""
    try:
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise InputError(f"it is over the limit of {MAX_SHEET_BYTES >> 20} MB")
        lines = io.StringIO(decode(path.read_bytes())[0], newline=None).readlines()
        start, separator, keys = _header(lines, required)
        if twice := [key for key in known if keys.count(key) > 1]:
            raise InputError(f"it has two columns named {twice[0]}")
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        table = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (OSError, InputError, csv.Error) as error:
        raise InputError(f"cannot read {kind} {path}: {getattr(error, 'strerror', error)}") from error
    return [_row(f"{path.name} line {line}", keys, row) for line, row in table if any(row) and row[0][:1] != "#"]


def as_word(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


def _header(lines: list[str], required: list[str]) -> tuple[int, str, list[str]]:
    """The line after the header, the separator and the column names. Titles may stand above."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        for separator in ",;\t|":
            keys = [as_word(re.sub(r"[(\[].*", "", cell)) for cell in cells(line, separator)]
            if set(required) <= set(keys):
                return number, separator, keys
    raise InputError(f"it needs a header line with the column{'s' * (len(required) > 1)} {' and '.join(required)}")


def _row(place: str, keys: list[str], row: list[str]) -> SheetRow:
    if any(row[len(keys) :]):
        raise InputError(f"{place}: it has more cells than the header; put quotes round a value with a comma in it")
    return SheetRow(place, {key: from_cell(value) for key, value in zip(keys, row, strict=False) if value})
