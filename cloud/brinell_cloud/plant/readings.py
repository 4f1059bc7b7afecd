"""Readings, one by one or as a trend."""

from collections.abc import Collection, Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Double, String, case, cast, func, select
from sqlalchemy.orm import Session

from brinell.detectors import DETECTORS
from brinell.messages.protocol1 import AnyReading
from brinell.modes import VANE_PASS, is_sized_in_velocity
from brinell.monitor.readings import AxisLevels
from brinell.report.trends import Series, Trend
from brinell.units import SCALES
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, one, page
from brinell_cloud.store.tables import Point, Reading

LEVELS = ("rms", "peak", "kurtosis", "velocity_rms", "rpm", "load", "temperature")
_PLAIN = ("point", "time", "id", "state", "diagnoses", "fault", "level", "unit", "iso_zone", *LEVELS)
_COLUMNS = (*_PLAIN, "received", "scores", "axes", "sizes")
_PLACES, _ROWS_AT_ONCE = f"({', '.join('?' * len(_COLUMNS))})", 500
_plain_values, _axes_json = attrgetter(*_PLAIN), TypeAdapter(list[AxisLevels]).serializer.to_json


class Packed(NamedTuple):
    """A reading as the driver takes it."""

    point: str
    values: tuple[object, ...]


def pack(reading: AnyReading, received: float) -> Packed:
    scores, axes = to_json(reading.all_scores), _axes_json(reading.axes, exclude_none=True)
    sizes = to_json(reading.sizes).decode() if reading.sizes else None
    return Packed(reading.point, (*_plain_values(reading), received, scores.decode(), axes.decode(), sizes))


def store(session: Session, batch: list[Packed]) -> None:
    """Straight to the driver: building each row's statement would take longer than storing it."""
    if not (rows := [reading.values for reading in batch]):
        return
    connection, names = session.connection(), ", ".join(_COLUMNS)
    if connection.dialect.name == "sqlite":
        # Many rows to a statement, since the driver waits for the interpreter's lock after each one.
        for some in (rows[first : first + _ROWS_AT_ONCE] for first in range(0, len(rows), _ROWS_AT_ONCE)):
            places = ", ".join([_PLACES] * len(some))
            connection.exec_driver_sql(f"INSERT OR IGNORE INTO readings ({names}) VALUES {places}", tuple(chain(*some)))
    else:
        types = (Reading.__table__.c[name].type.compile(connection.dialect) for name in _COLUMNS)
        arrays = ", ".join(f"%b::{'text[]::' * kind.startswith('JSON')}{kind}[]" for kind in types)
        columns = tuple(map(list, zip(*rows, strict=True)))
        connection.exec_driver_sql(
            f"INSERT INTO readings ({names}) SELECT * FROM unnest({arrays}) ON CONFLICT DO NOTHING", columns
        )


def listed(db: Database, point: str, since: float, until: float, limit: int, offset: int) -> Page[Reading]:
    """Newest first."""
    query = select(Reading).where(Reading.point == point, Reading.time.between(since, until))
    with db.read() as session:
        one(session, Point, point)
        return page(session, query.order_by(Reading.time.desc(), Reading.id.desc()), limit, offset)


def recent_levels(db: Database, points: Collection[str], count: int) -> dict[str, list[float]]:
    """Each point's last RMS values, oldest first. They come as one text for each point, which is far quicker."""
    own = (
        select(func.coalesce(Reading.rms, Reading.velocity_rms).label("rms"))
        .where(Reading.point == Point.id)
        .correlate(Point)
    )
    last = own.order_by(Reading.time.desc()).limit(count).subquery()
    joined = select(func.aggregate_strings(cast(last.c.rms, String), " ")).scalar_subquery()
    with db.read() as session:
        found = session.execute(select(Point.id, joined).where(Point.id.in_(points)))
        return {point: list(map(float, (levels or "").split()))[::-1] for point, levels in found}


def trend(db: Database, point: str, since: float, until: float, buckets: int) -> Trend:
    """Each series' highest value in up to ``buckets`` equal steps, so that no peak is averaged away."""
    within = Reading.point == point, Reading.time.between(since, until)
    with db.read() as session:
        one(session, Point, point)
        first = session.scalar(select(func.min(Reading.time)).where(*within)) or 0
        newest = session.scalar(select(Reading).where(*within).order_by(Reading.time.desc()).limit(1))
        # Levels are shown in the newest reading's unit, should the sensor have been changed.
        last, unit, reported = (newest.time, newest.unit, newest.scores) if newest else (0, None, {})
        modes = list(dict.fromkeys([*(mode for detector in DETECTORS for mode in detector.modes), *reported]))
        values = [*(_level(name, unit) for name in LEVELS), *(Reading.scores[mode].as_float() for mode in modes)]
        sized = list(dict.fromkeys([*modes, VANE_PASS]))
        values += [_in_unit(Reading.sizes[n].as_float(), None if is_sized_in_velocity(n) else unit) for n in sized]
        bucket = func.round((Reading.time - first) / (max(last - first, 1e-3) / (buckets - 1))).label("bucket")
        query = select(bucket, func.min(Reading.time), *(func.max(value, type_=Double) for value in values))
        rows = session.connection().execute(query.where(*within).group_by("bucket").order_by("bucket")).all()
    _, times, *series = zip(*rows, strict=True) if rows else [()] * (2 + len(values))
    columns: Iterator[Series] = iter(series)
    return Trend(unit, times, *({name: next(columns) for name in names} for names in (LEVELS, modes, sized)))


def _level(name: str, unit: str | None) -> Any:
    column = getattr(Reading, name)
    return _in_unit(column, unit) if name in ("rms", "peak") else column


def _in_unit(value: Any, unit: str | None) -> Any:
    if not unit:
        return value
    return value * case({other: scale / SCALES[unit] for other, scale in SCALES.items()}, value=Reading.unit)
