"""Tables in text: CSV, TSV, columns apart by spaces, and LabVIEW's LVM."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from brinell.errors import InputError
from brinell.files.contents import Column, Contents, check_width
from brinell.files.dialect import SPACES, Dialect, cells, decode, sniff
from brinell.files.headers import is_unit, name_and_unit, stated_facts

_HEAD_BYTES = 2**17
# A cut-off last line, or a few lines of totals, are not samples.
_FOOTER_ROWS = 8


def read_text(path: Path) -> Contents:
    with path.open("rb") as file:
        head, encoding = decode(file.read(_HEAD_BYTES))
    if encoding == "utf_16" or "\n" not in head:  # The parser takes bytes that are ASCII where the numbers are.
        return parse_text(path.read_text(encoding).encode(), head)
    return parse_text(path, head)


def parse_text(source: Path | bytes, head: str) -> Contents:
    """``head`` is the start of ``source`` as text."""
    lines = re.split(r"\r*\n|\r", head)
    dialect = sniff(lines[:-1] or lines)
    check_width(len(dialect.kinds))
    names, units = _headings(lines[: dialect.first_row], dialect)
    try:
        found = list(_plain_columns(source, dialect))
    except (pl.exceptions.PolarsError, ValueError):
        found = list(_untidy_columns(source, dialect))
    columns = [
        Column(
            names[n],
            values,
            "s" if dialect.kinds[n] == "t" else units[n],
            flaw=flaw and f"{flaw} in column {names[n]}; mend or remove that line",
        )
        for n, values, flaw in found
    ]
    if dialect.kinds.startswith("-") and all(name.isdecimal() for name in names):
        columns = [Column(str(n + 1), c.values, c.unit, flaw=c.flaw) for n, c in enumerate(columns)]
    return Contents(columns, *stated_facts(lines[: dialect.first_row]))


def _headings(preamble: list[str], dialect: Dialect) -> tuple[list[str], list[str | None]]:
    width = len(dialect.kinds)
    if dialect.separator == SPACES:
        preamble = [
            re.sub(r" +(?=[(\[])", "", line.lstrip("#% ")) if not is_unit(line.split()[0]) else line
            for line in preamble
            if line.strip()
        ]
    rows = [row for line in preamble if any(row := cells(line, dialect.separator))]
    stated = next((row for row in rows if row[0] == "Y_Unit_Label"), [])
    if rows and all(is_unit(cell) for cell in rows[-1][1:] or rows[-1] if cell) and (len(rows) > 1 or width > 1):
        stated = rows.pop()
    last = rows[-1] if rows and len(rows[-1]) >= width and not re.search("[:=]", rows[-1][0]) else []
    headings = [name_and_unit(last[n] if last and last[n] else str(n + 1)) for n in range(width)]
    stated = [cell.strip("[]() ") for cell in stated] + [""] * width
    return [name for name, _ in headings], [stated[n] or unit for n, (_, unit) in enumerate(headings)]


def _plain_columns(source: Path | bytes, dialect: Dialect) -> Iterator[tuple[int, np.ndarray, str | None]]:
    """The parser's own conversion, which is several times as fast but takes only a spotless table."""
    if dialect.separator == SPACES or "t" in dialect.kinds:
        raise ValueError
    table = _read(
        source,
        dialect,
        {str(n): pl.Float64 if kind == "n" else pl.String for n, kind in enumerate(dialect.kinds)},
        lenient=False,
    )
    for number, kind in enumerate(dialect.kinds):
        if kind == "n":
            if table[str(number)].has_nulls():
                raise ValueError
            yield number, table[str(number)].to_numpy(), None


def _untidy_columns(source: Path | bytes, dialect: Dialect) -> Iterator[tuple[int, np.ndarray, str | None]]:
    """Cell by cell, past padding, blank rows and a footer. A cell that is no number is a flaw of its column."""
    keys = [str(n) for n in range(len(dialect.kinds) + 1)]
    if dialect.separator == SPACES:
        lines = _read(source, dialect, {"line": pl.String}, lenient=True).lazy()
        text = lines.select(
            pl.col("line").str.extract_all(r"\S+").list.get(int(key), null_on_oob=True).alias(key) for key in keys
        )
    else:
        text = _read(source, dialect, dict.fromkeys(keys, pl.String), lenient=True).lazy()
    text = text.select(pl.all().str.strip_chars(' \t\r"\x1a\xa0').replace("", None)).with_row_index(
        "line", dialect.first_row + 1
    )
    text = text.filter(pl.any_horizontal(pl.col(keys).is_not_null()) & ~pl.col("0").fill_null("").str.starts_with("#"))
    used = [key for key, kind in zip(keys, dialect.kinds + "-", strict=True) if kind in "nt"]
    surplus = pl.col(keys[-1]).str.contains(r"^-?[\d.,]+$").alias("surplus")
    table = text.select("line", *(_number(key, dialect) for key in used), surplus).collect(engine="streaming")
    if table["surplus"].any():
        raise InputError(
            f"line {table.filter('surplus')['line'][0]} has more numbers than the others; mend or remove it"
        )
    sound = table.select(pl.all_horizontal(pl.col(used).is_not_null())).to_series().arg_true()
    if len(sound) and len(table) - sound[-1] - 1 <= _FOOTER_ROWS:
        table = table[: sound[-1] + 1]
    for key in used:
        column, flaw = table[key], None
        column = column[: column.is_not_null().arg_true()[-1] + 1]  # One column may end before the others.
        if column.has_nulls():
            line = table["line"][column.is_null().arg_true()[0]]
            cell = text.filter(pl.col("line") == line).select(key).collect().item()
            flaw = f"line {line} has {f'{cell[:30]!r}, not a number,' if cell else 'no value'}"
        yield int(key), column.to_numpy(), flaw


def _number(key: str, dialect: Dialect) -> pl.Expr:
    cell = pl.col(key)
    if dialect.kinds[int(key)] == "t":  # Seconds since midnight: the date adds nothing to a rate.
        parts = cell.str.replace(",", ".", literal=True).str.extract_groups(
            r"(?:(\d+):)??(\d+):(\d+(?:\.\d+)?)(?:[Z+-]|$)"
        )
        hours, minutes, seconds = (parts.struct[n].cast(pl.Float64) for n in range(3))
        return (3600 * hours.fill_null(0) + 60 * minutes + seconds).alias(key)
    grouping = r"\.(\d{3}[.,])" if dialect.decimal_comma else r",(\d{3}(?:[.,]|$))"
    plain = cell.str.replace_all(grouping, "${1}").str.replace("−", "-", literal=True)
    return (plain.str.replace(",", ".", literal=True) if dialect.decimal_comma else plain).cast(
        pl.Float64, strict=False
    )


def _read(
    source: Path | bytes, dialect: Dialect, schema: dict[str, type[pl.DataType]], *, lenient: bool
) -> pl.DataFrame:
    return pl.read_csv(
        source,
        has_header=False,
        separator="\x1f" if dialect.separator == SPACES else dialect.separator,  # Whole lines, for spaces.
        skip_lines=dialect.first_row,
        schema=schema,
        decimal_comma=dialect.decimal_comma and dialect.separator != ",",
        quote_char='"' if lenient else None,  # A lone quote where a number is due makes the parser panic.
        truncate_ragged_lines=lenient,
        extra_columns="ignore" if lenient else "raise",
        missing_columns="insert",
        encoding="utf8-lossy" if lenient else "utf8",
        glob=False,
    )
