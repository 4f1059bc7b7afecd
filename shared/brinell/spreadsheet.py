"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [header, *([_inert(cell) for cell in row] for row in rows)]
    )
    return text.getvalue().encode("utf-8-sig", "replace")


def from_cell(text: str) -> str:
    """The text as it was before `to_csv` guarded it."""
    return text[1:] if _inert(text[1:]) == text else text


def _inert(cell: object) -> object:
    """A leading apostrophe keeps text from being run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
