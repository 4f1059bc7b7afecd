"""Excel workbooks. The sheet with the samples is read as the text it would be saved as."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineWorkbook

from brinell.errors import InputError
from brinell.files.contents import Contents, check_unpacked, check_zip
from brinell.files.text import parse_text


def read_xlsx(path: Path) -> Contents:
    check_zip(path)
    book = CalamineWorkbook.from_path(path)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    longest, *others = sorted(sheets, key=lambda sheet: -sheet.height)
    if others and others[0].height > max(256, longest.height / 4):
        raise InputError(f"sheets {longest.name!r} and {others[0].name!r} both hold samples; save one as its own file")
    check_unpacked(8 * longest.height * longest.width)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(longest.iter_rows())
    return parse_text(text.getvalue().encode(), text.getvalue()[: 2**17])
