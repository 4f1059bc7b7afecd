"""Readings, one by one or as a trend."""

from sqlalchemy import Double, String, case, cast, func, select

from brinell.machine.bearing import PARTS
from brinell.units import SCALES
from brinell_cloud.store.database import Database, Row, one, page, rows
from brinell_cloud.store.tables import points, readings

SERIES = ("rms", "peak", "kurtosis", "velocity_rms", "rpm", *PARTS)


def listed(db: Database, point: str, since: float, until: float, limit: int, offset: int) -> Row:
    """Newest first."""
    query = select(readings).where(readings.c.point == point, readings.c.time.between(since, until))
    with db.read() as connection:
        one(connection, points, "point", id=point)
        return page(connection, query.order_by(readings.c.time.desc(), readings.c.id.desc()), limit, offset)


def recent_levels(db: Database, count: int) -> dict[str, list[float]]:
    """Each point's last RMS values, oldest first. They come as one text for each point, which is far quicker."""
    own = select(readings.c.rms).where(readings.c.point == points.c.id).correlate(points)
    last = own.order_by(readings.c.time.desc()).limit(count).subquery()
    joined = select(func.aggregate_strings(cast(last.c.rms, String), " ")).scalar_subquery()
    with db.read() as connection:
        found = connection.execute(select(points.c.id, joined))
        return {point: list(map(float, (levels or "").split()))[::-1] for point, levels in found}


def trend(db: Database, point: str, since: float, until: float, buckets: int) -> Row:
    """Each series' highest value in up to ``buckets`` equal steps, so that no peak is averaged away."""
    within = readings.c.point == point, readings.c.time.between(since, until)
    with db.read() as connection:
        one(connection, points, "point", id=point)
        first, last = (
            connection.scalar(select(end(readings.c.time)).where(*within)) or 0 for end in (func.min, func.max)
        )
        unit = connection.scalar(select(readings.c.unit).filter_by(point=point, time=last).limit(1))
        # Levels are shown in the newest reading's unit, should the sensor have been changed.
        factor = (
            case({name: scale / SCALES[unit] for name, scale in SCALES.items()}, value=readings.c.unit) if unit else 1
        )
        series = [
            func.max(readings.c[name] * factor if name in ("rms", "peak") else readings.c[name], type_=Double)
            for name in SERIES
        ]
        bucket = func.round((readings.c.time - first) / (max(last - first, 1e-3) / (buckets - 1))).label("bucket")
        labelled = [value.label(name) for value, name in zip(series, SERIES, strict=True)]
        query = (
            select(bucket, func.min(readings.c.time).label("time"), *labelled)
            .where(*within)
            .group_by("bucket")
            .order_by("bucket")
        )
        found = rows(connection, query)
    return {"point": point, "unit": unit} | {name: [row[name] for row in found] for name in ("time", *SERIES)}
