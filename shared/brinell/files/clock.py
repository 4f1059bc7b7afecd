"""Time and index columns: telling them from vibration, and the rate and the gaps that they show."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from brinell.dsp.gaps import bridged
from brinell.errors import InputError
from brinell.files.contents import Column

_TIME_NAME = re.compile(r"t|ts|x_value|(.*[ _.])?(time|date|zeit|tempo|temps|tiempo|sec|elapsed|millis|micros).*", re.I)
_INDEX_NAME = re.compile(
    r"(.*[ _.])?(index|idx|n|no\.?|nr\.?|#|row|sample|seq|count(er)?|id)([ _](number|no\.?|#))?", re.I
)
_SECONDS = {
    "s": 1,
    "sec": 1,
    "seconds": 1,
    "ms": 1e-3,
    "millis": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "micros": 1e-6,
    "ns": 1e-9,
}
# With no unit, times are seconds only if that gives at least this rate: as milliseconds it would be absurd.
_LOWEST_RATE = 200
_LOOKED_AT = 20_000


@dataclass(frozen=True)
class Clock:
    sample_rate: float | None
    gaps: list[int]
    """The first sample after each."""
    began: datetime | None = None


def is_counter(column: Column) -> bool:
    """Whether it steps one way nearly throughout. Vibration never does, whatever its name."""
    steps = np.diff(np.asarray(column.values[:2000], np.float64))
    named = bool(_TIME_NAME.fullmatch(column.name) or _INDEX_NAME.fullmatch(column.name))
    if len(steps) < (1 if named else 7):
        return False
    against, along = sorted((np.mean(steps > 0), np.mean(steps < 0)))
    return bool(against <= 0.02 and along + named > 0.5 and (along or column.name.casefold() != "t"))


def read_clock(counters: list[Column]) -> Clock:
    """From the finest time column or, failing that, from a lone index, which can show gaps only."""
    times = [column for column in counters if _TIME_NAME.fullmatch(column.name) or _unit(column)]
    if not times and len(counters) != 1:
        return Clock(None, [])
    column = max(times or counters, key=lambda column: len(np.unique(column.values[:2000])))
    given = np.asarray(column.values[:], np.float64)
    stamps = bridged(given)
    if column.flaw or not np.isfinite(stamps.sum()):
        raise InputError(column.flaw or f"column {column.name} has a time that is NaN or infinite; mend such lines")
    # A time that is missing at either end cannot be told from its neighbours.
    first, after_last = int(np.isfinite(given).argmax()), int(np.isfinite(given[::-1]).argmax())
    stamps = stamps[first : len(stamps) - after_last]
    steps = np.diff(stamps)
    if np.mean(steps[:_LOOKED_AT] < 0) > 0.5:
        raise InputError(f"column {column.name} runs backwards; sort the rows by it, earliest first")
    forward = steps[:: 1 + len(steps) // _LOOKED_AT]
    if not len(forward := forward[forward > 0]):
        return Clock(None, [])
    usual = np.quantile(forward, 0.9, method="lower")
    # Rounded stamps make double steps all the time; a dropped sample does so now and then.
    rounded = np.mean((forward > 1.5 * usual) & (forward < 2.5 * usual)) > 0.01
    is_index = bool(_INDEX_NAME.fullmatch(column.name)) and not times
    jumps = np.flatnonzero((steps > (2.5 if rounded else 1.5) * usual) | ((steps < 0) & (not is_index)))
    gaps = (first + jumps + 1).tolist()
    seconds = stamps[-1] - stamps[0] - steps[jumps].sum()
    if is_index or not seconds > 0 or (np.mean(steps[:_LOOKED_AT] == 0) > 0.01 and seconds < 200 * usual):
        return Clock(None, gaps)
    rate = (len(steps) - len(jumps)) / seconds
    scale = _unit(column) or _epoch_unit(stamps[0]) or (1 if rate >= _LOWEST_RATE else None)
    began = datetime.fromtimestamp(stamps[0] * unit, UTC) if (unit := _epoch_unit(stamps[0])) else None
    return Clock(_tidy(rate / scale, np.ptp(forward) * (len(jumps) + 1) / seconds) if scale else None, gaps, began)


def _unit(column: Column) -> float | None:
    ending = re.split("[ _]", column.name)[-1] if _TIME_NAME.fullmatch(column.name) else ""
    return _SECONDS.get((column.unit or ending).casefold())


def _epoch_unit(stamp: float) -> float | None:
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 < stamp * unit < 3e9), None)


def _tidy(rate: float, uncertainty: float) -> float:
    """The roundest rate that the stamps' rounding allows, so that 11,999.98 Hz reads as 12,000."""
    candidates = (float(f"{rate:.{digits}g}") for digits in range(2, 10))
    return next(value for value in candidates if abs(value / rate - 1) <= min(uncertainty, 1e-3) + 1e-8)
