"""Readings, one by one."""

from collections.abc import Collection
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import String, cast, func, select
from sqlalchemy.orm import Session

from brinell.messages.protocol1 import AnyReading
from brinell.monitor.readings import AxisLevels
from brinell_cloud.plant.trends import LEVELS, reopen
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, one, page
from brinell_cloud.store.tables import Point, Reading

_PLAIN = ("point", "time", "id", "state", "diagnoses", "fault", "level", "unit", "iso_zone", *LEVELS)
_COLUMNS = (*_PLAIN, "received", "scores", "axes", "sizes")
_PLACES, _ROWS_AT_ONCE = f"({', '.join('?' * len(_COLUMNS))})", 500
_plain_values, _axes_json = attrgetter(*_PLAIN), TypeAdapter(list[AxisLevels]).serializer.to_json


class Packed(NamedTuple):
    """A reading as the driver takes it."""

    point: str
    time: float
    values: tuple[object, ...]


def pack(reading: AnyReading, received: float) -> Packed:
    scores, axes = to_json(reading.all_scores), _axes_json(reading.axes, exclude_none=True)
    sizes = to_json(reading.sizes).decode() if reading.sizes else None
    return Packed(
        reading.point, reading.time, (*_plain_values(reading), received, scores.decode(), axes.decode(), sizes)
    )


def store(session: Session, batch: list[Packed]) -> None:
    """Straight to the driver: building each row's statement would take longer than storing it."""
    if not (rows := [reading.values for reading in batch]):
        return
    reopen(session, {own.point: own.time for own in sorted(batch, key=attrgetter("time"), reverse=True)})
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
