"""A CSV or workbook that a person keeps: a header with known columns, and a row for each thing."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from brinell import extras
from brinell.errors import InputError
from brinell.files.dialect import cells, decode
from brinell.spreadsheet import from_cell

MAX_SHEET_BYTES = 16 * 2**20
_MOST_TITLE_LINES = 50
OVERLONG = "it has more cells than the header; put quotes round a value with a comma in it"


@dataclass(frozen=True)
class SheetRow:
    line: int
    place: str
    """Where it stands, for messages."""
    values: dict[str, str]
    """Of the cells that are not empty, by column."""
    is_overlong: bool


def read_sheet(path: Path, kind: str, required: list[str], known: Collection[str]) -> list[SheetRow]:
    """Rows that are empty or start with `#` are left out."""
    try:
        rows = sheet_rows(path, required, known)
    except (OSError, InputError) as error:
        raise InputError(f"cannot read {kind} {path}: {getattr(error, 'strerror', error)}") from error
    if overlong := next((row for row in rows if row.is_overlong), None):
        raise InputError(f"{overlong.place}: {OVERLONG}")
    return rows


def sheet_rows(path: Path, required: list[str], known: Collection[str]) -> list[SheetRow]:
    """The same, for a caller that lists each row's mistakes. Of a workbook, the first sheet that has the header."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"it is over the limit of {MAX_SHEET_BYTES >> 20} MB")
    if path.suffix.casefold() == ".xlsx":
        texts = extras.load("brinell.files.xlsx", "formats").sheets_as_text(path)
    else:
        texts = [decode(path.read_bytes())[0]]
    try:
        for lines in (io.StringIO(text, newline=None).readlines() for text in texts):
            if header := _header(lines, required):
                return _rows(path.name, lines, *header, known)
    except csv.Error as error:
        raise InputError(str(error)) from error
    raise InputError(f"it needs a header line with the column{'s' * (len(required) > 1)} {' and '.join(required)}")


def as_number(text: str) -> str:
    """With a decimal point and no separators, where it is plain what they mean."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise InputError(f"{text!r} may have a thousands separator; write it without one")
    return without_separators(text)


def without_separators(text: str) -> str:
    return re.sub(r"\s|[.,](?=\d{3}[.,])", "", text).replace(",", ".")


def as_word(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


def _header(lines: list[str], required: list[str]) -> tuple[int, str, list[str]] | None:
    """The line after the header, the separator and the column names. Titles may stand above."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        for separator in ",;\t|":
            keys = [as_word(re.sub(r"[(\[].*", "", cell)) for cell in cells(line, separator)]
            if set(required) <= set(keys):
                return number, separator, keys
    return None


def _rows(
    name: str, lines: list[str], start: int, separator: str, keys: list[str], known: Collection[str]
) -> list[SheetRow]:
    if twice := [key for key in known if keys.count(key) > 1]:
        raise InputError(f"it has two columns named {twice[0]}")
    reader, rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True), []
    for row in ([cell.strip() for cell in written] for written in reader):
        if any(row) and row[0][:1] != "#":
            values = {key: from_cell(value) for key, value in zip(keys, row, strict=False) if value}
            line = start + reader.line_num
            rows.append(SheetRow(line, f"{name} line {line}", values, any(row[len(keys) :])))
    return rows
