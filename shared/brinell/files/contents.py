"""What a format's reader finds in a file, before any channel is chosen."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brinell.errors import InputError

ChannelChoice = str | Sequence[str | int]


@dataclass(frozen=True)
class Column:
    name: str
    values: np.ndarray


@dataclass(frozen=True)
class Contents:
    columns: list[Column]
    sample_rate: float | None = None
    rpm: float | None = None
    unit: str | None = None


def channel_list(choice: ChannelChoice) -> list[str]:
    """Names apart by spaces or commas; quotes keep a name with spaces whole."""
    if not isinstance(choice, str):
        return [str(item) for item in choice]
    try:
        return shlex.split(re.sub("[,;]", " ", choice))
    except ValueError as error:
        raise InputError(f"cannot read the channel list {choice!r}: {error}") from error


def find_column(columns: list[Column], wanted: str) -> Column:
    """By name, by 1-based column number, or by the end of a name."""
    key = wanted.casefold()
    matches = [column for column in columns if column.name.casefold() == key]
    if not matches and key.isdecimal():
        matches = columns[int(key) - 1 : int(key)]
    elif not matches:
        matches = [column for column in columns if column.name.casefold().endswith(key)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"channel {wanted!r} could be {listing(matches)}; give the full name or the number")
    raise InputError(f"no channel {wanted!r}; the file has {listing(columns)}")


def listing(columns: list[Column]) -> str:
    return ", ".join(column.name for column in columns[:12]) + (", ..." if len(columns) > 12 else "")
