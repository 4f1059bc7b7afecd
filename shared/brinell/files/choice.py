"""Which of a file's columns are vibration, which is the speed, and which are left out."""

from dataclasses import dataclass

import numpy as np

from brinell.dsp.checks import MAX_CHANNELS
from brinell.errors import InputError
from brinell.files.clock import is_counter
from brinell.files.contents import Column, Contents, find_channel, listing
from brinell.files.quantity import Likeness, likeness

# Anything shorter is a list of settings, not a signal.
_LEAST_SAMPLES = 16


@dataclass(frozen=True)
class Choice:
    vibration: list[Column]
    pulses: Column | None
    speed: Column | None
    counters: list[Column]
    remarks: list[str]


def choose(contents: Contents, wanted: list[str], tachometer: str | None, likely_tachometer: str | None) -> Choice:
    """With nothing ``wanted``, the columns that are most surely acceleration."""
    names = [column.name for column in contents.columns]
    counters = [column for column in contents.columns if is_counter(column) and not _is_speed(column)]
    series = _series(contents, counters)
    pulses = contents.columns[find_channel(names, tachometer)] if tachometer else _likely(series, likely_tachometer)
    if " ".join(wanted) in names:  # One name with spaces in it, given without quotes.
        wanted = [" ".join(wanted)]
    candidates = [contents.columns[find_channel(names, name)] for name in wanted] or series
    candidates = [column for column in candidates if column is not pulses]
    vibration = candidates if wanted else _likeliest([c for c in candidates if not _is_speed(c)], contents.unit)
    _check(vibration, pulses, counters)
    length = len(vibration[0].values)
    speed = next((c for c in contents.columns if _is_speed(c) and len(c.values) == length and not c.flaw), None)
    left_out = [] if wanted else [_titled(c) for c in candidates if c not in vibration and c is not speed]
    return Choice(vibration, pulses, speed, counters, _remarks(vibration, left_out, [] if wanted else contents.unread))


def present(contents: Contents, likely: list[str] | None) -> list[str]:
    """``likely`` if the file has them all. Numbers say nothing about another file's layout, so only names count."""
    names = [column.name.casefold() for column in contents.columns]
    found = likely and all(not w.isdecimal() and any(n.endswith(w.casefold()) for n in names) for w in likely)
    return likely if likely and found else contents.vibration


def _is_speed(column: Column) -> bool:
    return (column.unit or "").casefold() == "rpm" or column.name.casefold().endswith("rpm")


def _series(contents: Contents, counters: list[Column]) -> list[Column]:
    """The columns that hold a signal of any kind."""
    longest = max((len(column.values) for column in contents.columns), default=0)
    clock_ends = max((number for number, column in enumerate(contents.columns) if column in counters), default=-1)
    columns = []
    for number, column in enumerate(contents.columns):
        if len(column.values) < min(_LEAST_SAMPLES, max(longest, 1)) or column in counters:
            continue
        # Hours and minutes stand before the fine part of a clock, and hardly move.
        if number > clock_ends or not column.name.isdecimal() or np.count_nonzero(np.diff(column.values[:2000])) > 20:
            columns.append(column)
    return columns


def _likely(series: list[Column], tachometer: str | None) -> Column | None:
    """A sensor's tachometer in a file. The sensor's channel numbers do not count a time column."""
    if not tachometer:
        return None
    names = [str(n + 1) for n in range(len(series))] if tachometer.isdecimal() else [c.name for c in series]
    try:
        return series[find_channel(names, tachometer)]
    except InputError:
        return None


def _likeliest(columns: list[Column], common_unit: str | None) -> list[Column]:
    kinds = [_likeness(column, common_unit) for column in columns]
    best = max([*kinds, Likeness.OTHER])
    return [column for column, kind in zip(columns, kinds, strict=True) if kind == best]


def _likeness(column: Column, common_unit: str | None = None) -> Likeness:
    return column.likeness or likeness(column.name, column.unit, common_unit)


def _check(vibration: list[Column], pulses: Column | None, counters: list[Column]) -> None:
    if not vibration:
        raise InputError(
            "the file holds no series of numbers that could be vibration; if it does, name them in `channels`"
        )
    columns = [*vibration, *filter(None, [pulses])]
    for column in columns:
        if column in counters:
            raise InputError(
                f"column {column.name} is a time or an index, not vibration; choose others with `channels`"
            )
        if column.flaw:
            raise InputError(column.flaw)
    if len(columns) > MAX_CHANNELS:
        raise InputError(f"it has {len(columns)} channels, and the limit is {MAX_CHANNELS}; choose with `channels`")
    if len({(len(column.values), column.sample_rate) for column in columns}) > 1:
        raise InputError(
            f"the channels {listing([c.name for c in columns])} differ in length or rate; choose with `channels`"
        )


def _remarks(vibration: list[Column], left_out: list[str], unread: list[str]) -> list[str]:
    remarks = []
    if left_out:
        remarks.append(
            f"Left out, as not known to be acceleration: {listing(left_out)}. To judge others, use `channels`."
        )
    if unread:
        remarks.append(f"Left out, as the cells are empty or not plain numbers: {listing(unread)}.")
    if others := [_titled(c) for c in vibration if _likeness(c) <= Likeness.OTHER]:
        remarks.append(f"Judged as vibration, though it seems not to be acceleration: {listing(others)}.")
    return remarks


def _titled(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name
