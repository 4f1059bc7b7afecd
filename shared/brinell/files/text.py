"""Tables in text: CSV, TSV, columns apart by spaces, and LabVIEW's LVM."""

import io
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from brinell.dsp.gaps import are_few
from brinell.errors import InputError
from brinell.files.contents import Column, Contents, check_width
from brinell.files.dialect import SPACES, Dialect, cells, decode, sniff
from brinell.files.headers import is_range, name_and_unit, stated_facts
from brinell.files.quantity import Likeness, is_unit, likeness
from brinell.files.table import HEADER_KEY, BadCell, Table, read_table

HEAD_BYTES = 2**17


@dataclass(frozen=True)
class _Heading:
    name: str
    unit: str | None


def read_text(path: Path) -> Contents:
    with path.open("rb") as file:
        head, encoding = decode(file.read(HEAD_BYTES))
        if encoding == "utf_16" or "\n" not in head:  # The parser takes bytes that are ASCII where the numbers are.
            return parse_text(io.BytesIO(path.read_text(encoding).encode()), head)
        file.seek(0)
        return parse_text(file, head)


def parse_text(stream: BinaryIO, head: str) -> Contents:
    """``head`` is the start of ``stream`` as text."""
    lines = re.split(r"\r*\n|\r", head)
    dialect = sniff(lines[:-1] or lines)
    width = len(dialect.kinds)
    check_width(width)
    preamble, typical = lines[: dialect.first_row], dialect.typical
    headings = _headings(preamble, dialect)
    header_keys = {_key(cells(line, dialect.separator)) for line in preamble} - {_key(typical)}
    header_keys = {key for key in header_keys if any(map(str.isalpha, key))}
    table = read_table(stream, dialect, header_keys, has_more_headings=len(headings) > width)
    columns = [_column(headings[n], dialect, n, values, table.first_bad.get(n)) for n, values in table.columns.items()]
    if dialect.kinds.startswith("-") and all(heading.name.isdecimal() for heading in headings):
        columns = [replace(column, name=str(n + 1)) for n, column in enumerate(columns)]
    rate, rpm, unit = stated_facts(preamble)
    return Contents(
        columns,
        rate,
        rpm,
        unit,
        unread=_unread(headings, dialect),
        breaks=_breaks(table, preamble, dialect),
        remarks=_on_bad_lines(table),
    )


def _key(row: list[str]) -> str:
    found = re.match(HEADER_KEY, next(filter(None, row), ""))
    return found[0] if found else ""


def _headings(preamble: list[str], dialect: Dialect) -> list[_Heading]:
    """At least one for each column; one with no name has its number."""
    width = len(dialect.kinds)
    if dialect.separator == SPACES:
        preamble = [
            re.sub(r" +(?=[(\[])", "", line.lstrip("#% ")) if not is_unit(line.split()[0]) else line
            for line in preamble
            if line.strip()
        ]
    rows = [row for line in preamble if any(row := cells(line, dialect.separator))]
    if len(rows) > 1 and len(rows[-1]) < width == len(rows[-2]):  # A rule, or a torn line, under the headings.
        rows.pop()
    stated = next((row for row in rows if row[0] == "Y_Unit_Label"), [])
    if rows and _is_units_row(rows[-1]) and (len(rows) > 1 or width > 1):
        stated = rows.pop()
    last = rows[-1] if rows and len(rows[-1]) >= width and not re.search("[:=]", rows[-1][0]) else []
    while len(last) > width and not last[-1]:
        last.pop()
    titles = [name_and_unit(cell or str(n + 1)) for n, cell in enumerate(last or [""] * width)]
    stated = ["g" if is_range(cell) else cell.strip("[]() -") for cell in stated] + [""] * len(titles)
    return [_Heading(name, stated[n] or unit) for n, (name, unit) in enumerate(titles)]


def _is_units_row(row: list[str]) -> bool:
    """One unit that is not known does not make it a row of names. The first cell may be a title."""
    known = [is_unit(cell) or is_range(cell) for cell in row[1:] or row if cell]
    return all(known) or sum(known) >= max(2, len(known) * 2 / 3)


def _column(heading: _Heading, dialect: Dialect, number: int, values: np.ndarray, bad: BadCell | None) -> Column:
    unit = "s" if dialect.kinds[number] == "t" else dialect.cell_units.get(number, heading.unit)
    if bad and not are_few(missing := np.isnan(values)):
        values = values[: len(values) - missing[::-1].argmin()]  # One column may end before the others.
        if not are_few(missing[: len(values)]):
            return Column(heading.name, values, unit, flaw=f"{bad} in column {heading.name}; mend or remove such lines")
    return Column(heading.name, values, unit)


def _unread(headings: list[_Heading], dialect: Dialect) -> list[str]:
    """Columns that give no numbers, though they hold some or are named as acceleration."""
    names = []
    for number in range(max(len(headings), len(dialect.typical), max(dialect.numbered) + 1)):
        if dialect.kinds[number : number + 1] in ("n", "t"):
            continue
        heading = headings[number] if number < len(headings) else _Heading(str(number + 1), None)
        cell = dialect.typical[number] if number < len(dialect.typical) else ""
        has_numbers = number in dialect.numbered or re.fullmatch(r"\D*\d+[.,]\d+\D*", cell)
        if has_numbers or likeness(heading.name, heading.unit) >= Likeness.NAMED:
            names.append(heading.name)
    return names


def _on_bad_lines(table: Table) -> list[str]:
    """The diagnosis counts the gaps; only the reader knows their lines."""
    if not table.first_bad and not table.first_overlong:
        return []
    gapped = [n for n, values in table.columns.items() if (missing := np.isnan(values)).any() and are_few(missing)]
    lines = [table.first_bad[n].line for n in gapped if n in table.first_bad]
    lines += [table.first_overlong] if gapped and table.first_overlong else []
    return [f"Line {min(lines)} is the first that is torn, or lacks a number."] if lines else []


def _breaks(table: Table, preamble: list[str], dialect: Dialect) -> list[int]:
    """The rows at which a header starts a new recording, unless LabVIEW's X0 shows that the old one goes on."""
    first = [cells(line, dialect.separator) for line in preamble]
    facts, headings = stated_facts(preamble), _headings(preamble, dialect)
    rate, starts = facts[0], {0: _start_of(first)}
    for row, header in table.headers.items():
        if _contradicts([dialect.separator.join(line) for line in header], facts, headings, dialect):
            raise InputError(
                f"its header comes again after sample {row:,}, with other columns or settings; split it there"
            )
        starts[row] = _start_of(header)
    return [
        row
        for (before, began), (row, begins) in pairwise(starts.items())
        if not rate or began is None or begins is None or abs((begins - began) * rate - (row - before)) > 1
    ]


def _start_of(header: list[list[str]]) -> float | None:
    return next((float(line[1].replace(",", ".")) for line in header if line[:1] == ["X0"] and any(line[1:2])), None)


def _contradicts(header: list[str], facts: tuple[object, ...], first: list[_Heading], dialect: Dialect) -> bool:
    """``facts`` and ``first`` are what the file's first header says."""
    if any(own not in (None, usual) for own, usual in zip(stated_facts(header), facts, strict=True)):
        return True
    width = len(dialect.kinds)
    headings = _headings(header, dialect)[:width]
    is_named = len(header) > 1 or any(heading.unit for heading in headings) or headings[0].name == first[0].name
    return is_named and _differ(headings, first[:width])


def _differ(headings: list[_Heading], first: list[_Heading]) -> bool:
    return any(
        (not own.name.isdecimal() and own.name != usual.name) or own.unit not in (None, usual.unit)
        for own, usual in zip(headings, first, strict=True)
    )
