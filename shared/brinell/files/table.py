"""The rows of a text table as numbers. It is read in blocks, so an untidy line costs time and memory for one alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import polars as pl

from brinell.dsp.gaps import are_few
from brinell.errors import InputError
from brinell.files.dialect import SPACES, Dialect

# How a line of a header starts: all before its first digit or colon.
HEADER_KEY = r"^[^\d:=]*"
MAX_HEADER_LINES = 1_000_000
_SPREADSHEET_ERROR = r"^#(N/A|[A-Z/0]+[!?])$"
_BLOCK_BYTES = 8 * 2**20
# A cut-off last line, or a few lines of totals, are not samples.
_FOOTER_ROWS = 8


@dataclass(frozen=True)
class BadCell:
    line: int
    text: str | None

    def __str__(self) -> str:
        return f"line {self.line} has {f'{self.text[:30]!r}, not a number,' if self.text else 'no value'}"


@dataclass
class Table:
    """Columns are by their place in a line, from 0."""

    columns: dict[int, np.ndarray] = field(default_factory=dict)
    """NaN where a cell is empty or no number, and throughout a torn line."""
    first_bad: dict[int, BadCell] = field(default_factory=dict)
    first_overlong: int | None = None
    """The first line with more numbers than the others."""
    headers: defaultdict[int, list[list[str]]] = field(default_factory=lambda: defaultdict(list))
    """The cells of header lines that stand among the samples, by the row that follows them."""


def read_table(stream: BinaryIO, dialect: Dialect, header_keys: set[str], *, has_more_headings: bool) -> Table:
    """With ``has_more_headings``, a number past the last column is some other column's, not a sign of damage."""
    reader = _Reader(dialect, header_keys, has_more_headings)
    for _ in range(dialect.first_row):
        stream.readline()
    for block in _blocks(stream):
        reader.add(block)
    return reader.finish()


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Of whole lines."""
    while True:
        start = stream.tell()
        stream.seek(start + _BLOCK_BYTES)
        size = _BLOCK_BYTES + len(stream.readline())
        stream.seek(start)
        if not (block := stream.read(size)):
            return
        yield block


class _Reader:
    def __init__(self, dialect: Dialect, header_keys: set[str], has_more_headings: bool) -> None:
        self._dialect, self._header_keys, self._has_more_headings = dialect, header_keys, has_more_headings
        self._keys = [str(n) for n in range(len(dialect.kinds) + 1)]
        self._used = [str(n) for n, kind in enumerate(dialect.kinds) if kind in "nt"]
        self._parts: dict[str, list[pl.Series]] = {key: [pl.Series(dtype=pl.Float64)] for key in self._used}
        self._short: list[np.ndarray] = []
        self._overlong: list[np.ndarray] = []
        self._line, self._rows, self._header_lines = dialect.first_row + 1, 0, 0
        self._table = Table()

    def add(self, block: bytes) -> None:
        frame = self._plain(block)
        if frame is None:
            frame = self._untidy(block)
            self._line += block.count(b"\n")
        else:
            self._line += len(frame)
        for key, parts in self._parts.items():
            parts.append(frame[key])
        self._rows += len(frame)

    def finish(self) -> Table:
        table = self._table
        columns = {int(key): pl.concat(self._parts.pop(key)).to_numpy(writable=True) for key in self._used}
        if not (self._short or self._overlong):  # Every block was spotless.
            table.columns = columns
            return table
        overlong, short = self._mask(self._overlong), self._mask(self._short)
        if not are_few(overlong):
            raise InputError(f"line {table.first_overlong} has more numbers than the others; mend or remove it")
        torn = overlong | short if are_few(short) else overlong
        for values in columns.values():  # What is left of such a line may stand in the wrong columns.
            values[torn] = np.nan
        end = _end_of_samples(list(columns.values()))
        table.columns = {number: values[:end] for number, values in columns.items()}
        return table

    def _mask(self, rows: list[np.ndarray]) -> np.ndarray:
        mask = np.zeros(self._rows, bool)
        mask[np.concatenate(rows)] = True
        return mask

    def _plain(self, block: bytes) -> pl.DataFrame | None:
        """The parser's own conversion, which is several times as fast but takes only a spotless table."""
        dialect = self._dialect
        if dialect.separator == SPACES or "t" in dialect.kinds or dialect.cell_units:
            return None
        schema = {str(n): pl.Float64 if kind == "n" else pl.String for n, kind in enumerate(dialect.kinds)}
        try:
            frame = self._parse(block, schema, lenient=False)
        except pl.exceptions.PolarsError:
            return None
        return None if any(frame[key].has_nulls() for key in self._used) else frame

    def _untidy(self, block: bytes) -> pl.DataFrame:
        """Cell by cell, past padding, blank rows, comments and headers."""
        text, first = self._cells(block), pl.coalesce(self._keys)
        opening = pl.col("0").fill_null("")
        is_comment = opening.str.starts_with("#") & ~opening.str.contains(_SPREADSHEET_ERROR)
        text = text.filter(first.is_not_null() & ~is_comment)
        if text.select(first.str.contains(r"^[^-\d]").any()).item():
            is_header = text.select(first.str.extract(HEADER_KEY, 0).is_in(self._header_keys)).to_series()
            self._note_headers(text, is_header)
            text = text.filter(~is_header)
        if not block.isascii():  # Full-width digits.
            text = text.with_columns(pl.col(self._used).str.normalize("NFKC"))
        frame = text.select(pl.col(self._used).cast(pl.Float64, strict=False))
        spelt_otherwise = [key for key in self._used if self._dialect.decimal_comma or frame[key].has_nulls()]
        frame = frame.with_columns(text.select(_number(key, self._dialect) for key in spelt_otherwise))
        for key in self._used:
            if int(key) not in self._table.first_bad and len(bad := frame[key].is_null().arg_true()):
                self._table.first_bad[int(key)] = BadCell(text["line"][bad[0]], text[key][bad[0]])
        surplus = text[self._keys[-1]].str.contains(r"^-?[\d.,]+$") & (not self._has_more_headings)
        if len(overlong := surplus.arg_true()):
            self._table.first_overlong = self._table.first_overlong or text["line"][overlong[0]]
        self._overlong.append(self._rows + overlong.to_numpy())
        self._short.append(self._rows + text[self._used[-1]].is_null().arg_true().to_numpy())
        return frame

    def _cells(self, block: bytes) -> pl.DataFrame:
        if b'"' in block:  # A quote that is not closed would swallow the lines after it.
            lines = block.split(b"\n")
            block = b"\n".join(line.replace(b'"', b"?") if line.count(b'"') % 2 else line for line in lines)
        if self._dialect.separator == SPACES:
            line = pl.col("line")
            if units := self._dialect.cell_units.values():
                line = line.str.replace_all(rf"(\d) +({'|'.join(map(re.escape, units))})", "${1}${2}")
            words = self._parse(block, {"line": pl.String}, lenient=True).select(line.str.extract_all(r"\S+"))
            text = words.select(pl.col("line").list.get(int(key), null_on_oob=True).alias(key) for key in self._keys)
        else:
            text = self._parse(block, dict.fromkeys(self._keys, pl.String), lenient=True)
        return text.select(pl.all().str.strip_chars(' \t\r"\x1a\xa0\ufeff').replace("", None)).with_row_index(
            "line", self._line
        )

    def _note_headers(self, text: pl.DataFrame, is_header: pl.Series) -> None:
        places = is_header.arg_true()
        self._header_lines += len(places)
        if self._header_lines > MAX_HEADER_LINES:
            raise InputError(f"it has over {MAX_HEADER_LINES:,} header lines; export it with one header")
        for earlier, (place, row) in enumerate(zip(places, text[places, self._keys].iter_rows(), strict=True)):
            self._table.headers[self._rows + place - earlier].append([cell or "" for cell in row])

    def _parse(self, block: bytes, schema: Mapping[str, type[pl.DataType]], *, lenient: bool) -> pl.DataFrame:
        dialect = self._dialect
        return pl.read_csv(
            block,
            has_header=False,
            separator="\x1f" if dialect.separator == SPACES else dialect.separator,  # Whole lines, for spaces.
            schema=schema,
            decimal_comma=dialect.decimal_comma and dialect.separator != ",",
            quote_char='"' if lenient else None,  # A lone quote where a number is due makes the parser panic.
            truncate_ragged_lines=lenient,
            extra_columns="ignore" if lenient else "raise",
            missing_columns="insert",
            encoding="utf8-lossy" if lenient else "utf8",
            raise_if_empty=False,
        )


def _end_of_samples(columns: list[np.ndarray]) -> int:
    """The rows before a footer."""
    tail = np.array([values[-_FOOTER_ROWS - 1 :] for values in columns])
    whole = np.flatnonzero(~np.isnan(tail).any(axis=0))
    return len(columns[0]) - (tail.shape[1] - 1 - whole[-1] if len(whole) else 0)


def _number(key: str, dialect: Dialect) -> pl.Expr:
    cell = pl.col(key)
    if dialect.kinds[int(key)] == "t":  # Seconds since midnight: the date adds nothing to a rate.
        parts = cell.str.replace(",", ".", literal=True).str.extract_groups(
            r"(?:(\d+):)??(\d+):(\d+(?:\.\d+)?)(?:[Z+-]|$)"
        )
        hours, minutes, seconds = (parts.struct[n].cast(pl.Float64) for n in range(3))
        return (3600 * hours.fill_null(0) + 60 * minutes + seconds).alias(key)
    if unit := dialect.cell_units.get(int(key)):
        cell = cell.str.strip_suffix(unit).str.strip_chars_end()
    cell = cell.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    grouping = r"\.(\d{3}[.,])" if dialect.decimal_comma else r",(\d{3}(?:[.,]|$))"
    plain = cell.str.replace_all(grouping, "${1}").str.replace("−", "-", literal=True)
    return (plain.str.replace(",", ".", literal=True) if dialect.decimal_comma else plain).cast(
        pl.Float64, strict=False
    )
