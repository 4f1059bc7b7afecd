"""What a format's reader finds in a file, before any channel is chosen."""

import re
import shlex
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brinell.errors import InputError
from brinell.files.quantity import Likeness

ChannelChoice = str | Sequence[str | int]

# For formats that are read whole, on disk and unpacked; and for those that are read a stretch at a time.
MAX_LOADED_BYTES = 256 * 2**20
MAX_STREAMED_BYTES = 16 * 2**30
MAX_COLUMNS = 256


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Any
    """An array, or anything with a length that gives one when it is sliced."""
    unit: str | None = None
    """As the file spells it."""
    sample_rate: float | None = None
    flaw: str | None = None
    """Why it cannot be used, which matters only if it is chosen."""
    likeness: Likeness | None = None
    """Where the format says that it is acceleration, whatever its name."""
    calibration: float | None = None
    """The m/s^2 that a value of 1 stands for."""


@dataclass(frozen=True)
class Contents:
    columns: list[Column]
    sample_rate: float | None = None
    rpm: float | None = None
    unit: str | None = None
    vibration: list[str] = field(default_factory=list)
    """The columns to take by default, if the layout says which they are."""
    unread: list[str] = field(default_factory=list)
    """Columns that look like channels, but gave no numbers."""
    breaks: list[int] = field(default_factory=list)
    """Samples that may not follow on from the one before."""
    full_scale: int | None = None
    """If the values are shares of full scale: the counts in it, or 1 where there are no counts."""
    remarks: list[str] = field(default_factory=list)


def check_unpacked(size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise InputError(
            f"it takes {size >> 20:,} MB unpacked, and the limit is {MAX_LOADED_BYTES >> 20} MB; "
            "split it, or save it as WAV or NPY"
        )


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()))


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS}; save one column per channel")


def channel_list(choice: ChannelChoice) -> list[str]:
    """Names apart by spaces or commas; quotes keep a name with spaces whole."""
    if not isinstance(choice, str):
        return [str(item) for item in choice]
    try:
        return shlex.split(re.sub("[,;]", " ", choice))
    except ValueError as error:
        raise InputError(f"cannot read the channel list {choice!r}: {error}") from error


def find_channel(names: Sequence[str], wanted: str) -> int:
    """The index of a channel given by name, by 1-based number, or by the end of its name."""
    key = wanted.casefold()
    matches = [index for index, name in enumerate(names) if name.casefold() == key]
    if not matches and key.isdecimal():
        matches = [index for index in range(len(names)) if str(index + 1) == key]
    elif not matches:
        matches = [index for index, name in enumerate(names) if name.casefold().endswith(key)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"channel {wanted!r} could be {listing([names[i] for i in matches])}; give the full name or number"
        )
    raise InputError(f"no channel {wanted!r}; there is {listing(names)}. Choose among those")


def listing(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + (", ..." if len(names) > 12 else "")
