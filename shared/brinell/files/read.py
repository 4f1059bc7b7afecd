"""The one reader behind the command line, manifests and uploads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np

from brinell import extras
from brinell.dsp.checks import MAX_CHANNELS
from brinell.errors import InputError
from brinell.files.clock import is_counter, read_clock
from brinell.files.contents import (
    MAX_LOADED_BYTES,
    MAX_STREAMED_BYTES,
    ChannelChoice,
    Column,
    Contents,
    channel_list,
    find_channel,
    listing,
)
from brinell.recording import Recording
from brinell.units import SCALES, known_unit, parse_unit

# Suffix: module, function and extra. Each loads only when a file needs it; anything else is read as text.
_READERS = {
    ".mat": ("arrays", "read_mat", None),
    ".npz": ("arrays", "read_npz", None),
    ".npy": ("arrays", "read_npy", None),
    ".wav": ("wav", "read_wav", None),
    ".parquet": ("parquet", "read_parquet", None),
    ".xlsx": ("xlsx", "read_xlsx", "formats"),
    ".tdms": ("tdms", "read_tdms", "formats"),
    ".uff": ("uff", "read_uff", "formats"),
    ".unv": ("uff", "read_uff", "formats"),
}
_STREAMED = (".wav", ".npy")
_SPEED = re.compile(r"(.*[ _.])?rpm|speed", re.I)
_NOT_VIBRATION = re.compile(
    r"(.*[ _.])?(temp(erature)?|battery|rssi|status|label|class|load|torque|current"
    r"|id|sample_?rate|fs|tacho?(meter)?)([ _].*)?",
    re.I,
)
_OTHER_UNITS = {"rpm", "°c", "degc", "°f", "%", "hz", "a", "nm", "bar"}


@dataclass(frozen=True)
class Source:
    """A file whose channels, rate and unit are settled. Long ones stay on disk until a stretch is read."""

    name: str
    columns: list[Column]
    factors: list[float]
    sample_rate: float
    unit: str | None
    rpm: float | None
    speed: Column | None
    runs: list[tuple[int, int]]
    """Start and stop of each stretch that has no gap in time."""
    remarks: list[str]

    def read(self, start: int, stop: int) -> Recording:
        with _naming(self.name):
            if 8 * (stop - start) * len(self.columns) > 2 * MAX_LOADED_BYTES:
                raise InputError("it is too long to load whole; brinell.open_recording reads it a stretch at a time")
            samples = np.empty((len(self.columns), stop - start))
            for row, column, factor in zip(samples, self.columns, self.factors, strict=True):
                np.multiply(column.values[start:stop], factor, out=row, dtype=np.float64)
            speed = np.asarray(self.speed.values[start:stop], np.float64) if self.speed else None
            return Recording(
                samples, self.sample_rate, tuple(c.name for c in self.columns), self.unit, self.rpm, speed=speed
            )

    def whole(self) -> Recording:
        if len(self.runs) > 1:
            raise InputError(
                f"{self.name}: its time column has {len(self.runs) - 1} gap(s), the first after sample "
                f"{self.runs[0][1]:,}, and samples across a gap are never joined; cut the file there"
            )
        return self.read(*self.runs[0])


def read_recording(
    path: str | PathLike[str],
    sample_rate: float | None = None,
    channels: ChannelChoice | None = None,
    unit: str | None = None,
) -> Recording:
    """Read a file. Arguments override what it says; the rate is never guessed.

    ``channels`` takes names, the ends of names or 1-based column numbers.
    """
    return open_recording(path, sample_rate, channels, unit).whole()


def open_recording(
    path: str | PathLike[str],
    sample_rate: float | None = None,
    channels: ChannelChoice | None = None,
    unit: str | None = None,
    *,
    likely_channels: list[str] | None = None,
    tachometer: str | None = None,
) -> Source:
    """The same for a long file, or one with gaps. With no ``channels``, ``likely_channels`` apply if present."""
    path = Path(path)
    unit = parse_unit(unit) if unit else None
    with _naming(path.name):
        contents = _read_contents(path)
        counters = [column for column in contents.columns if is_counter(column) and not _is_speed(column)]
        columns = _choose(contents, counters, channel_list(channels or []) or _present(contents, likely_channels))
        if tachometer:
            pulses = contents.columns[find_channel([c.name for c in contents.columns], tachometer)]
            columns = [column for column in columns if column is not pulses] + [pulses]
        length = _common_length(columns)
        clock = read_clock([column for column in counters if len(column.values) == length])
        stated = columns[0].sample_rate or contents.sample_rate or clock.sample_rate
        remarks = []
        if sample_rate is None and stated is None:
            raise InputError(_no_rate(counters))
        if sample_rate is None and stated and clock.sample_rate and abs(stated / clock.sample_rate - 1) > 0.02:
            raise InputError(
                f"it states {stated:g} Hz, but its times give {clock.sample_rate:g} Hz; settle it with --sample-rate"
            )
        if sample_rate and stated and abs(sample_rate / stated - 1) > 0.01:
            remarks.append(f"The file says {stated:g} Hz; the {sample_rate:g} Hz that was given is used.")
        if clock.gaps:
            remarks.append(f"Its time column has {len(clock.gaps)} gap(s); the stretches between were judged apart.")
        own_unit, factors = _common_unit(columns, contents, tachometer is not None)
        speed = next((c for c in contents.columns if _is_speed(c) and len(c.values) == length and not c.flaw), None)
        rpm = float(np.abs(speed.values[:]).mean()) if speed and length else contents.rpm
        source = Source(
            path.name,
            columns,
            factors,
            stated if sample_rate is None else sample_rate,  # type: ignore[arg-type]
            unit or own_unit,
            rpm,
            speed,
            list(pairwise([0, *clock.gaps, length])),
            remarks,
        )
    source.read(0, 0)  # A bad rate or speed is refused here.
    return source


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{name}: the file is damaged or not what its name says ({cause})") from error


def _read_contents(path: Path) -> Contents:
    if not path.is_file():
        raise InputError(f"there is no such file in {path.parent}")
    suffix, size = path.suffix.casefold(), path.stat().st_size
    limit = MAX_STREAMED_BYTES if suffix in _STREAMED else MAX_LOADED_BYTES
    if not size:
        raise InputError("the file is empty")
    if size > limit:
        raise InputError(f"it is {size >> 20:,} MB, and the limit for this format is {limit >> 20:,} MB; split it")
    module, function, extra = _READERS.get(suffix, ("text", "read_text", None))
    return getattr(extras.load(f"brinell.files.{module}", extra), function)(path)


def _is_speed(column: Column) -> bool:
    return (column.unit or "").casefold() == "rpm" or column.name.casefold().endswith("rpm")


def _present(contents: Contents, wanted: list[str] | None) -> list[str]:
    """Numbers say nothing about another file's layout, so only names carry over."""
    names = [column.name.casefold() for column in contents.columns]
    found = wanted and all(not w.isdecimal() and any(n.endswith(w.casefold()) for n in names) for w in wanted)
    return wanted if wanted and found else contents.vibration


def _choose(contents: Contents, counters: list[Column], wanted: list[str]) -> list[Column]:
    names = [column.name for column in contents.columns]
    if " ".join(wanted) in names:  # One name with spaces in it, given without quotes.
        wanted = [" ".join(wanted)]
    columns = [contents.columns[find_channel(names, name)] for name in wanted] or _vibration(contents, counters)
    if not columns:
        raise InputError("the file holds no series of numbers that could be vibration")
    for column in columns:
        if any(column is counter for counter in counters):
            raise InputError(
                f"column {column.name} is a time or an index, not vibration; choose others with --channels"
            )
        if column.flaw:
            raise InputError(column.flaw)
    if len(columns) > MAX_CHANNELS:
        raise InputError(f"it has {len(columns)} channels, and the limit is {MAX_CHANNELS}; choose with --channels")
    return columns


def _vibration(contents: Contents, counters: list[Column]) -> list[Column]:
    longest = max((len(column.values) for column in contents.columns), default=0)
    clock_ends = max((n for n, c in enumerate(contents.columns) if any(c is other for other in counters)), default=-1)
    columns = []
    for number, column in enumerate(contents.columns):
        if len(column.values) < min(16, max(longest, 1)) or any(column is counter for counter in counters):
            continue
        if (
            _SPEED.fullmatch(column.name)
            or _NOT_VIBRATION.fullmatch(column.name)
            or (column.unit or "").casefold() in _OTHER_UNITS
        ):
            continue
        # Hours and minutes stand before the fine part of a clock, and hardly move.
        if number > clock_ends or not column.name.isdecimal() or np.count_nonzero(np.diff(column.values[:2000])) > 20:
            columns.append(column)
    return columns


def _common_length(columns: list[Column]) -> int:
    if len({(len(column.values), column.sample_rate) for column in columns}) > 1:
        raise InputError(
            f"the channels {listing([c.name for c in columns])} differ in length or rate; choose with --channels"
        )
    return len(columns[0].values)


def _common_unit(columns: list[Column], contents: Contents, ends_in_pulses: bool) -> tuple[str | None, list[float]]:
    """The first channel's unit, and the factors that bring the others to it; none unless all are accelerations."""
    units = [known_unit(column.unit or contents.unit or "") for column in columns[: -1 if ends_in_pulses else None]]
    scales = [SCALES[unit] for unit in units if unit]
    if not scales or len(scales) < len(units):
        return None, [1.0] * len(columns)
    return units[0], [scale / scales[0] for scale in scales] + [1.0] * ends_in_pulses


def _no_rate(counters: list[Column]) -> str:
    found = f" (column {counters[-1].name} counts up, but has no unit or is too rounded)" if counters else ""
    return f"the file does not state its sample rate{found}; give it with --sample-rate"
