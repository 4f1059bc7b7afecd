"""How a text file is written: its encoding, its separator, its decimal mark, and where its numbers start."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import charset_normalizer

from brinell.errors import InputError
from brinell.files.quantity import is_unit

SPACES = " "
_NUMBER = re.compile(r"[-+−]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.I)
_STAMP = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ])?\d\d?:\d\d(:\d\d)?([.,]\d+)?(Z|[-+]\d\d:?\d\d)?")
_CELL_UNIT = re.compile(r"(?<=\d) ?([^\W\d][^\s,;|\"]*|[%°][^\s,;|\"]*)(?=[\s,;|\"]|$)")
# A spreadsheet may write -1.5 as (1.5) or 1.5-.
_ACCOUNTANTS_MINUS = re.compile(r'(?<![^\s,;|"])\((\d[\d.,]*)\)(?![^\s,;|"])|(\d)-(?![^\s,;|"])')
_JUDGED_LINES = 200
_NO_NUMBERS = (
    "the file holds no series of numbers; save the samples with a column for each channel and a row for each time"
)
# A power cut leaves NULs in the middle of a log, but text never starts with them.
_TEXT_START = 128


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal_comma: bool
    first_row: int
    """The index of the first line of samples."""
    kinds: str
    """A letter for each column: n for numbers, t for times of day, x for text, - for nothing."""
    cell_units: dict[int, str]
    """For the columns whose cells read as `0.21 g`."""
    typical: list[str]
    """The cells of one row of samples."""
    numbered: set[int]
    """The columns in which a tenth or more of the cells are numbers."""


def decode(content: bytes) -> tuple[str, str]:
    """The text and its encoding, among those that spreadsheets and editors save."""
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None or "\0" in str(match)[:_TEXT_START]:
        raise InputError("it is not text, nor named as another format that is read; export it as CSV")
    return str(match), match.encoding


def cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = line.strip()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def sniff(lines: list[str]) -> Dialect:
    """Judge by the last of ``lines``, which lie past any preamble."""
    if any(line != _plain(line) for line in _sample(lines)):
        lines = list(map(_plain, lines))
    as_written = _sample(lines)
    if units := _units_in_cells(as_written):
        lines = [_CELL_UNIT.sub(lambda found: "" if found[1] in units else found[0], line) for line in lines]
    sample = _sample(lines)
    separator = _separator(sample, lines)
    sampled = [_kinds(cells(line, separator)) for line in sample]
    kinds = Counter(sampled).most_common(1)[0][0]
    if "n" not in kinds:
        raise InputError(_NO_NUMBERS)
    counts = Counter(number for own in sampled for number, kind in enumerate(own) if kind == "n")
    numbered = {number for number, count in counts.items() if 10 * count >= len(sampled)}
    rows: list[str] = []
    for line in lines:
        own = _kinds(cells(line, separator))
        # A last column that has a number only now and then does not make its row another kind.
        rows.append(kinds if own.startswith(kinds) and len(own) - 1 in numbered else own)
        if rows[-8:] == [kinds] * 8:
            break
    first = _first_row(rows, kinds)
    if first > 1 and not rows[first - 2]:
        above, row = (cells(line, separator) for line in lines[first - 2 : first])
        first -= _is_damaged_row(row, above, len(kinds))
    if (
        first + 1 < len(lines)
        and cells(lines[first], separator) == [str(n) for n in range(len(kinds))]
        and len(kinds) > 1
    ):
        first += 1  # The header that pandas writes for unnamed columns.
    numbers = [
        cell for line in sample for cell in cells(line, separator) if _NUMBER.fullmatch(cell) or _STAMP.fullmatch(cell)
    ]
    usual = as_written[sampled.index(kinds)]
    typical = cells(_CELL_UNIT.sub(lambda found: found[1] if found[1] in units else found[0], usual), separator)
    cell_units = {
        number: found[1]
        for number, cell in enumerate(typical[: len(kinds)])
        if kinds[number] == "n" and (found := _CELL_UNIT.search(cell)) and found[1] in units
    }
    return Dialect(separator, _has_decimal_commas(numbers), first, kinds, cell_units, typical, numbered)


def _plain(line: str) -> str:
    """With ordinary digits, and without the signs that stand elsewhere than before their numbers."""
    return _ACCOUNTANTS_MINUS.sub(r"\1\2", unicodedata.normalize("NFKC", line))


def _sample(lines: list[str]) -> list[str]:
    sample = list(islice((line for line in reversed(lines) if re.search(r"\d", line)), _JUDGED_LINES))[::-1]
    if not sample:
        raise InputError(_NO_NUMBERS)
    return sample[len(sample) // 2 :] if len(sample) < _JUDGED_LINES else sample


def _units_in_cells(sample: list[str]) -> set[str]:
    """Those that follow a number in most lines."""
    counts = Counter(unit for line in sample for unit in set(_CELL_UNIT.findall(line)))
    return {unit for unit, count in counts.items() if 2 * count > len(sample) and is_unit(unit)}


def _kinds(row: list[str]) -> str:
    return "".join(
        "n" if _NUMBER.fullmatch(cell) else "t" if _STAMP.fullmatch(cell) else "x" if cell else "-" for cell in row
    ).rstrip("x-")


def _first_row(rows: list[str], kinds: str) -> int:
    """The first line that looks like samples and is not soon followed by more text."""
    for index, row in enumerate(rows):
        following = [other for other in rows[index + 1 : index + 4] if other != kinds]
        # A row with a cell missing must be found and reported, not skipped as if it were a header.
        if (row == kinds and len(following) < 3) or (
            row.lstrip("-").startswith(("n", "t")) and row.count("n") > 1 and not following
        ):
            return index
    return rows.index(kinds)


def _is_damaged_row(row: list[str], above: list[str], width: int) -> bool:
    """Samples with one bad cell are not the header: headers hold no fractions, and do not follow a row of names."""
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    if len(row) != width or len(numbers) != width - 1 or not numbers:
        return False
    follows_names = len(above) == width and all(above)
    return follows_names or (len(numbers) > 1 and all(re.search("[.,]", cell) for cell in numbers))


def _separator(sample: list[str], lines: list[str]) -> str:
    unquoted = [re.sub('"[^"]*"', "0.0", line.strip()) for line in sample]
    for separator in "\t;|":
        if 2 * sum(separator in line for line in sample) > len(sample):
            return separator
    if 2 * sum(bool(re.search(r"\d +[-+.\d]", _STAMP.sub("0", line))) for line in unquoted) > len(sample):
        return SPACES
    pairs = [re.fullmatch(r"(-?\d+),(\d+)(e[-+]?\d+)?|-?\d+", line, re.I) for line in unquoted]
    if (
        not all(pairs)
        and all(re.fullmatch(r"[-\d,]+", line) for line in unquoted)
        and sum(bool(re.search(r",0\d", line)) for line in unquoted) > 1  # A torn line may have one.
    ):
        raise InputError(
            "commas both part the columns and mark the decimals; save it with semicolons or decimal points"
        )
    if not all(pairs) or not any("," in line for line in unquoted):
        return ","
    # `12,5` is one number or two. A heading, a leading zero or a lone whole number settles it.
    heading = next((line for line in reversed(lines) if re.search("[a-df-z]", line, re.I)), None)
    if any(pair and (pair[1] in (None, "-0") or pair[3] or re.match(r"0\d", pair[2])) for pair in pairs):
        return ";"
    if heading is None:
        raise InputError(
            f"{sample[-1].strip()!r} could be one number or two; add a header line that names the column(s)"
        )
    return "," if "," in heading else ";"


def _has_decimal_commas(numbers: list[str]) -> bool:
    with_comma = [number for number in numbers if "," in number]
    if mixed := [number for number in with_comma if "." in number and ":" not in number]:
        return mixed[0].rfind(",") > mixed[0].rfind(".")
    for mark in ",.":
        marked = [number for number in numbers if mark in number]
        grouped = marked and all(re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+", number) for number in marked)
        if grouped and mark == "," and any("." in number for number in numbers):
            return False
        if grouped and any(re.fullmatch(r"-?\d{3}", number) for number in numbers):
            raise InputError(f"{marked[0]!r} may have a thousands separator; save the numbers without one")
    return bool(with_comma)
