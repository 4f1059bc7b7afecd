"""A point's readings as a trend: each series' highest value in equal steps, so that no peak is averaged away.

A stream makes half a million readings in a year. So older ones are also kept as a summary of each block of time.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Double,
    bindparam,
    delete,
    exists,
    func,
    select,
    type_coerce,
    union_all,
    update,
)
from sqlalchemy.orm import Session

from brinell.detectors import DETECTORS
from brinell.fields import DAY
from brinell.modes import VANE_PASS, is_sized_in_velocity
from brinell.monitor.readings import AxisLevels
from brinell.report.trends import AXIS_LEVELS, Series, Trend
from brinell.units import SCALES
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Point, Reading, Summary

LEVELS = ("rms", "peak", "kurtosis", "velocity_rms", "rpm", "load", "temperature")
_IN_ITS_UNIT = ("rms", "peak")
_COLUMNS = ("time", "unit", *LEVELS, "scores", "sizes", "axes")
_USUAL_AXES, _MOST_AXES = 3, 8

BLOCK = DAY // 4
# Summaries serve a trend whose steps are at least this many seconds.
_FINEST_STEP = 1800
# A block is summed up no sooner than this after its end, and a point once it is the second behind.
_SETTLED, _BEHIND = 3600, 2 * DAY
# Gateways wait while so many readings are summed up, and then get a pause of so many seconds.
_AT_ONCE, _PAUSE = 10_000, 0.002


@dataclass(frozen=True)
class _Peaks:
    """The highest values among one step's readings that have the same unit and channels."""

    step: float
    time: float
    unit: str | None
    levels: dict[str, float]
    scores: dict[str, float]
    sizes: dict[str, float]
    axes: dict[str, dict[str, float]]
    """By channel."""


def trend(db: Database, point: str, since: float, until: float, buckets: int) -> Trend:
    """In up to ``buckets`` steps, and in the newest reading's unit, should the sensor have been changed."""
    within = Reading.point == point, Reading.time.between(since, until)
    with db.read() as session:
        summarised = one(session, Point, point).summarised or 0
        first = session.scalar(select(func.min(Reading.time)).where(*within)) or 0
        newest = _newest(session, *within)
        step = max((newest.time if newest else 0) - first, 1e-3) / (buckets - 1)
        start, end = _block_of(since + BLOCK - 1e-3), min(summarised, _block_of(until))
        parts = [_rows(Reading, *within)]
        if step >= _FINEST_STEP and start < end:
            head = _rows(Reading, Reading.point == point, Reading.time >= since, Reading.time < start)
            tail = _rows(Reading, Reading.point == point, Reading.time.between(end, until))
            parts = [head, _rows(Summary, Summary.point == point, Summary.time >= start, Summary.time < end), tail]
        rows = union_all(*parts).subquery().c
        found = list(_peaks(session, rows, func.round((rows.time - first) / step), newest))
    return _as_trend(found, newest)


def _block_of(moment: float) -> float:
    return moment // BLOCK * BLOCK


def _newest(session: Session, *where: ColumnElement[bool]) -> Reading | None:
    return session.scalar(select(Reading).where(*where).order_by(Reading.time.desc()).limit(1))


def _rows(table: type[Reading | Summary], *where: ColumnElement[bool]) -> Any:
    return select(*(getattr(table, name) for name in _COLUMNS)).where(*where)


def _modes(newest: Reading | None) -> list[str]:
    known = (mode for detector in DETECTORS for mode in detector.modes)
    return list(dict.fromkeys([*known, *(newest.scores if newest else ())]))


def _peaks(session: Session, rows: Any, step: ColumnElement[float], newest: Reading | None) -> Iterator[_Peaks]:
    modes, axes = _modes(newest), type_coerce(rows.axes, JSON)
    sized = list(dict.fromkeys([*modes, VANE_PASS]))
    places = range(min(max(len(newest.axes if newest else ()), _USUAL_AXES), _MOST_AXES))
    # An axis that is set aside shifts the others, so they go by their names.
    channels = [axes[place, "channel"].as_string().label(f"channel_{place}") for place in places]
    values = [
        *(rows[name] for name in LEVELS),
        *(rows.scores[mode].as_float() for mode in modes),
        *(rows.sizes[mode].as_float() for mode in sized),
        *(axes[place, name].as_float() for place in places for name in AXIS_LEVELS),
    ]
    highest = (func.max(value, type_=Double) for value in values)
    query = select(step.label("step"), func.min(rows.time), rows.unit, *channels, *highest)
    grouped = query.group_by("step", rows.unit, *(channel.name for channel in channels)).order_by("step")
    for number, moment, unit, *rest in session.connection().execute(grouped):
        names, columns = rest[: len(places)], iter(rest[len(places) :])
        levels, scores, sizes = (_known(keys, columns) for keys in (LEVELS, modes, sized))
        by_channel = {name: _known(AXIS_LEVELS, columns) for name in names if name is not None}
        yield _Peaks(number, moment, unit, levels, scores, sizes, by_channel)


def _known(names: Any, columns: Iterator[float | None]) -> dict[str, float]:
    """Takes one column for each name."""
    return {name: value for name, value in zip(names, columns, strict=False) if value is not None}


def _as_trend(found: list[_Peaks], newest: Reading | None) -> Trend:
    unit, modes = newest.unit if newest else None, _modes(newest)
    times: dict[float, float] = {}
    series: defaultdict[tuple[str, str], dict[float, float]] = defaultdict(dict)
    for peaks in found:
        times[peaks.step] = min(peaks.time, times.get(peaks.step, peaks.time))
        for key, value in _values(peaks, unit):
            series[key][peaks.step] = max(value, series[key].get(peaks.step, value))

    def table(kind: str, names: Any) -> dict[str, Series]:
        return {name: list(map(series[kind, name].get, times)) for name in names}

    channels = list(dict.fromkeys(channel for peaks in found for channel in peaks.axes))
    return Trend(
        unit,
        list(times.values()),
        table("levels", LEVELS),
        table("scores", modes),
        table("sizes", [*modes, VANE_PASS]),
        {name: table(name, channels) for name in AXIS_LEVELS},
    )


def _values(peaks: _Peaks, unit: str | None) -> Iterator[tuple[tuple[str, str], float]]:
    """Each by its table and its name. An acceleration that cannot be brought into ``unit`` is left out."""
    scale = 1 if not unit else SCALES[peaks.unit] / SCALES[unit] if peaks.unit else None
    named = [
        *(("levels", name, value, name in _IN_ITS_UNIT) for name, value in peaks.levels.items()),
        *(("scores", name, value, False) for name, value in peaks.scores.items()),
        *(("sizes", name, value, not is_sized_in_velocity(name)) for name, value in peaks.sizes.items()),
        *(
            (name, channel, value, name in _IN_ITS_UNIT)
            for channel, levels in peaks.axes.items()
            for name, value in levels.items()
        ),
    ]
    for kind, name, value, is_acceleration in named:
        if not is_acceleration:
            yield (kind, name), value
        elif scale:
            yield (kind, name), value * scale


def reopen(session: Session, earliest: Mapping[str, float]) -> None:
    """For each point, the time of the oldest reading that has just come or gone."""
    settled = time.time() - _SETTLED / 2
    if late := [{"own": point, "start": _block_of(at)} for point, at in sorted(earliest.items()) if at < settled]:
        reopened = update(Point).where(Point.id == bindparam("own"), Point.summarised > bindparam("start"))
        session.connection().execute(reopened.values(summarised=bindparam("start")), late)


def forget_orphans(session: Session, point: str, before: float) -> None:
    """The summaries whose readings have expired."""
    has_readings = exists().where(Reading.point == point, Reading.time.between(Summary.time, Summary.time + BLOCK))
    session.connection().execute(delete(Summary).where(Summary.point == point, Summary.time < before, ~has_readings))


def summarise(db: Database, now: float) -> None:
    horizon = _block_of(now - _SETTLED)
    done = func.coalesce(Point.summarised, 0)
    is_behind = exists().where(Reading.point == Point.id, Reading.time >= done, Reading.time < horizon - _BEHIND)
    with db.read() as session:
        behind = session.scalars(select(Point.id).where(is_behind)).all()
    for point in behind:
        while _summarise_some(db, point, horizon) < horizon:
            time.sleep(_PAUSE)
        time.sleep(_PAUSE)


def _summarise_some(db: Database, point: str, horizon: float) -> float:
    """Returns how far it has come."""
    with db.change() as session:
        row = one(session, Point, point)
        start = row.summarised or 0
        ahead = select(Reading.time).where(Reading.point == point, Reading.time >= start).order_by(Reading.time)
        last = session.scalar(ahead.offset(_AT_ONCE).limit(1))
        row.summarised = end = horizon if last is None else min(_block_of(last) + BLOCK, horizon)
        within = Reading.point == point, Reading.time >= start, Reading.time < end
        rows = _rows(Reading, *within).subquery().c
        found = list(_peaks(session, rows, func.floor(rows.time / BLOCK), _newest(session, *within)))
        session.execute(delete(Summary).where(Summary.point == point, Summary.time >= start))
        session.add_all(_summary(point, number, peaks) for number, peaks in enumerate(found))
    return end


def _summary(point: str, number: int, peaks: _Peaks) -> Summary:
    axes = [AxisLevels(channel, **levels) for channel, levels in peaks.axes.items()]  # type: ignore[arg-type]
    documents = {"scores": peaks.scores, "sizes": peaks.sizes or None, "axes": axes}
    return Summary(point=point, time=peaks.time, id=number, unit=peaks.unit, **peaks.levels, **documents)
