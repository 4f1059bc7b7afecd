"""The one reader behind the command line, manifests and uploads."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np

from brinell.dsp.gaps import bridged
from brinell.errors import InputError
from brinell.files.choice import Choice, choose, present
from brinell.files.clock import Clock, read_clock
from brinell.files.contents import MAX_LOADED_BYTES, ChannelChoice, Column, Contents, channel_list
from brinell.files.formats import naming, read_contents
from brinell.files.scaling import settle_scaling
from brinell.recording import Recording
from brinell.units import parse_unit
from brinell.wording import Wording, worded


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
    stamped: datetime | None = None
    """When it began, if its time column is a calendar's."""
    time: datetime | None = None
    """This, the load and the temperature are for the caller to give."""
    load: float | None = None
    temperature: float | None = None

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def longest_run(self) -> tuple[int, int]:
        return max(self.runs, key=lambda run: run[1] - run[0])

    def worded(self, wording: Wording) -> Source:
        return replace(self, remarks=[worded(remark, wording) for remark in self.remarks])

    def read(self, start: int, stop: int) -> Recording:
        with naming(self.name):
            if 8 * (stop - start) * len(self.columns) > 2 * MAX_LOADED_BYTES:
                raise InputError("it is too long to load whole; split it, or diagnose it a stretch at a time")
            samples = np.empty((len(self.columns), stop - start))
            for row, column, factor in zip(samples, self.columns, self.factors, strict=True):
                np.multiply(column.values[start:stop], factor, out=row, dtype=np.float64)
            speed = np.asarray(self.speed.values[start:stop], np.float64) if self.speed else None
            return Recording(
                samples,
                self.sample_rate,
                self.channels,
                self.unit,
                self.rpm,
                self.time and self.time + timedelta(seconds=start / self.sample_rate),
                speed,
                tuple(self.remarks),
                self.load,
                self.temperature,
            )


def read_recording(
    path: str | PathLike[str],
    sample_rate: float | None = None,
    channels: ChannelChoice | None = None,
    unit: str | None = None,
    scale: float | None = None,
) -> Recording:
    """Read a file. Arguments override what it says; the rate is never guessed.

    ``channels`` takes names, the ends of names or 1-based column numbers. ``scale`` multiplies each sample.
    """
    source = open_recording(path, sample_rate, channels, unit, scale)
    if len(source.runs) > 1:
        raise InputError(
            f"{source.name}: it has {len(source.runs) - 1} gap(s) in time, the first after sample "
            f"{source.runs[0][1]:,}, and samples across a gap are never joined; use brinell.open_recording"
        )
    return source.read(*source.runs[0])


def open_recording(
    path: str | PathLike[str],
    sample_rate: float | None = None,
    channels: ChannelChoice | None = None,
    unit: str | None = None,
    scale: float | None = None,
    *,
    likely_channels: list[str] | None = None,
    tachometer: str | None = None,
    likely_tachometer: str | None = None,
) -> Source:
    """The same for a long file, or one with gaps. What is ``likely`` applies if the file has it.

    A tachometer becomes the last channel, under the name by which it was asked for.
    """
    path = Path(path)
    unit = parse_unit(unit) if unit else None
    if scale is not None and not 0 < abs(scale) < math.inf:
        raise InputError(f"`scale` must be a number other than 0, not {scale:g}")
    with naming(path.name):
        contents = read_contents(path)
        wanted = channel_list(channels or []) or present(contents, likely_channels)
        choice = choose(contents, wanted, tachometer, likely_tachometer)
        length = len(choice.vibration[0].values)
        clock = read_clock([column for column in choice.counters if len(column.values) == length])
        rate, on_the_rate = _settle_rate(sample_rate, choice, contents, clock)
        scaling = settle_scaling(choice.vibration, contents, unit, scale)
        # A time column knows better than a header whether the recording goes on.
        breaks = [] if clock.sample_rate else [row for row in contents.breaks if row < length]
        gaps = sorted({*clock.gaps, *breaks})
        on_gaps = gaps and f"It has {len(gaps)} gap(s) in time; samples on either side are not joined."
        pulses = [replace(choice.pulses, name=tachometer or likely_tachometer or "")] if choice.pulses else []
        source = Source(
            path.name,
            choice.vibration + pulses,
            scaling.factors + [1.0] * len(pulses),
            rate,
            scaling.unit,
            _mean_speed(choice.speed) if choice.speed else contents.rpm,
            choice.speed,
            list(pairwise([0, *gaps, length])),
            [text for text in (*choice.remarks, scaling.remark, on_the_rate, on_gaps, *contents.remarks) if text],
            clock.began,
        )
    source.read(0, 0)  # A bad rate or speed is refused here.
    return source


def _settle_rate(given: float | None, choice: Choice, contents: Contents, clock: Clock) -> tuple[float, str | None]:
    """The rate, and a remark if the file says another."""
    stated = choice.vibration[0].sample_rate or contents.sample_rate or clock.sample_rate
    if given is not None:
        differs = stated and abs(given / stated - 1) > 0.01
        return given, f"The file says {stated:g} Hz; the {given:g} Hz that was given is used." if differs else None
    if not stated:
        counter = choice.counters[-1].name if choice.counters else None
        found = f" (column {counter} counts up, but has no unit or is too rounded)" if counter else ""
        raise InputError(f"the file does not state its sample rate{found}; give it as `sample_rate`")
    if clock.sample_rate and abs(stated / clock.sample_rate - 1) > 0.02:
        raise InputError(
            f"it states {stated:g} Hz, but its times give {clock.sample_rate:g} Hz; settle it with `sample_rate`"
        )
    return stated, None


def _mean_speed(column: Column) -> float:
    mean = float(np.abs(bridged(np.asarray(column.values[:], np.float64))).mean())
    if not math.isfinite(mean):
        raise InputError(f"column {column.name} has more than a few speeds that are not numbers; mend or remove it")
    return mean
