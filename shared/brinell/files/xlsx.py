"""Excel workbooks. A sheet is read as the text it would be saved as."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

from python_calamine import CalamineWorkbook

from brinell.errors import InputError
from brinell.files.contents import MAX_LOADED_BYTES, Contents, check_zip
from brinell.files.text import HEAD_BYTES, parse_text

# The reader takes 32 bytes for every cell of the rectangle round a sheet's values, empty or not.
MAX_CELLS = MAX_LOADED_BYTES // 32
# Cell addresses that cannot take a sheet past that.
_BOXES = (rb"[A-H]\d{1,6}", rb"[A-Z]\d{1,5}", rb"[A-Z]{1,2}\d{1,4}")


def read_xlsx(path: Path) -> Contents:
    check_zip(path)
    _check_extent(path)
    book = CalamineWorkbook.from_path(path)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    longest, *others = sorted(sheets, key=lambda sheet: -sheet.height)
    if others and others[0].height > max(256, longest.height / 4):
        raise InputError(f"sheets {longest.name!r} and {others[0].name!r} both hold samples; save one as its own file")
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(longest.iter_rows())
    return parse_text(io.BytesIO(text.getvalue().encode()), text.getvalue()[:HEAD_BYTES])


def sheets_as_text(path: Path) -> Iterator[str]:
    """Of a list that a person keeps. A line is a row, and a cell that is merged down the rows counts for each."""
    check_zip(path)
    _check_extent(path)
    book = CalamineWorkbook.from_path(path)
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names):
        rows = [[_as_shown(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for (first, column), (last, _) in sheet.merged_cell_ranges or []:
            for row in rows[first + 1 : last + 1]:
                row[column : column + 1] = rows[first][column : column + 1]
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        yield text.getvalue()


def _as_shown(cell: object) -> str:
    """A number has no ".0", and can never be taken for one with a thousands separator."""
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{cell:.15g}")
    return " ".join(str(cell).split())


def _check_extent(path: Path) -> None:
    """Before anything is loaded: one stray cell far from the data would take gigabytes."""
    room = MAX_CELLS
    with zipfile.ZipFile(path) as archive:
        largest = max(archive.infolist(), key=lambda entry: entry.file_size)
        for entry in archive.infolist():
            xml = archive.read(entry)
            is_sheet = b"sheetData" in xml
            if not is_sheet or (entry is largest and _is_plainly_within(xml)):
                continue
            extent, parser = _Extent(room), expat.ParserCreate()
            parser.StartElementHandler = extent.enter
            parser.Parse(xml, True)
            room -= extent.rows * extent.columns


def _is_plainly_within(xml: bytes) -> bool:
    """A quick look that spares the sheet with the samples a second parsing."""
    has_prefixes = re.search(rb":c[\s>/]", xml)
    return not has_prefixes and any(not re.search(rb'<c\b(?! r="%s")' % box, xml) for box in _BOXES)


class _Extent:
    """Of a sheet's values. What the sheet says of itself cannot be trusted, and counts cells that are only coloured."""

    def __init__(self, room: int) -> None:
        self._room, self.rows, self.columns = room, 0, 0
        self._row = self._column = 0
        self._numbers: dict[str, int] = {}

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "c" and (place := attributes.get("r")):
            letters = place.rstrip("0123456789")
            self._row, self._column = int(place[len(letters) :]), self._number(letters)
        elif tag == "c":
            self._column += 1
        elif tag in ("v", "is") and (self._row > self.rows or self._column > self.columns):
            self.rows, self.columns = max(self.rows, self._row), max(self.columns, self._column)
            if self.rows * self.columns > self._room:
                raise InputError(
                    f"a value in row {self._row:,}, column {self._column:,} takes the workbook past the limit of "
                    f"{MAX_CELLS:,} cells; delete stray cells far from the samples, or save the samples as CSV"
                )

    def _number(self, letters: str) -> int:
        """A is 1, and AA is 27."""
        if letters not in self._numbers:
            digits = [ord(letter) - ord("A") + 1 for letter in reversed(letters.upper())]
            self._numbers[letters] = sum(digit * 26**power for power, digit in enumerate(digits))
        return self._numbers[letters]
