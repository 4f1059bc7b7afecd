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
            f"channel {wanted!r} could be {listing([names[i] for i in matches])}; give the full name"
        )
    raise InputError(f"no channel {wanted!r}; there is {listing(names)}")


def listing(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + (", ..." if len(names) > 12 else "")
