"""Points and their readings."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query

from brinell.fields import END_OF_TIME, Count, Id, LongText, Name, Text, in_a_zone
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, Limit, NameInPath, Offset, Operator, Viewer
from brinell_cloud.plant import points, readings, retirement, trends

router = APIRouter(tags=["points"])


class Repair(schemas.Body):
    note: LongText = ""
    repairs: Count | None = None
    """The point's count as the caller last saw it. With it, two people cannot both record one repair."""


class Acceptance(schemas.Body):
    note: LongText = ""


@router.get("/points", response_model=schemas.Page[schemas.Point])
def list_points(
    service: Cloud,
    _: Viewer,
    gateway: Name | None = None,
    machine_id: Id | None = None,
    area: Text | None = None,
    state: Text | None = None,
    search: Text | None = None,
    retired: bool = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """Worst first."""
    choice = points.Choice(gateway, machine_id, area, state, search, retired)
    return schemas.each(points.listed(service.db, limit, offset, choice), schemas.Point.brief)


@router.post("/points", status_code=201)
def create_point(body: points.NewPoint, service: Cloud, caller: Operator) -> schemas.Point:
    """With the id of a retired point, that one comes back with its history."""
    return schemas.Point.of(points.create(service.db, body, caller.name))


@router.get("/points/{point}")
def get_point(point: NameInPath, service: Cloud, _: Viewer) -> schemas.Point:
    return schemas.Point.of(points.get(service.db, point))


@router.patch("/points/{point}")
def change_point(point: NameInPath, body: points.PointChanges, service: Cloud, caller: Operator) -> schemas.Point:
    return schemas.Point.of(points.change(service.db, point, body, caller.name))


@router.delete("/points/{point}", status_code=204)
def retire_point(point: NameInPath, service: Cloud, caller: Operator) -> None:
    """It leaves the lists and raises nothing. Its history is kept."""
    retirement.retire_point(service.db, point, caller.name)


@router.post("/points/{point}/capture", status_code=202)
def capture_waveform(point: NameInPath, service: Cloud, caller: Operator) -> schemas.Point:
    """Have the gateway send the point's next recording."""
    return schemas.Point.of(points.request_waveform(service.db, point, caller.name))


@router.post("/points/{point}/repairs")
def record_repair(point: NameInPath, service: Cloud, caller: Operator, body: Repair | None = None) -> schemas.Point:
    """The point's alarms clear, and its gateway learns a new baseline."""
    body = body or Repair()
    return schemas.Point.of(
        points.record_repair(service.db, point, body.note, caller.name, repairs_so_far=body.repairs)
    )


@router.post("/points/{point}/accept")
def accept_state(point: NameInPath, service: Cloud, caller: Operator, body: Acceptance | None = None) -> schemas.Point:
    """Accept its present state as normal: the alarm on that change closes, and the baseline learns it."""
    return schemas.Point.of(points.accept_state(service.db, point, body.note if body else "", caller.name))


@router.delete("/points/{point}/accept")
def withdraw_acceptance(point: NameInPath, service: Cloud, caller: Operator) -> schemas.Point:
    """Go back to the baseline from before any state was accepted."""
    return schemas.Point.of(points.withdraw_acceptance(service.db, point, caller.name))


@router.get("/readings", response_model=schemas.Page[schemas.Reading])
def list_readings(
    service: Cloud,
    _: Viewer,
    point: Name,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    return schemas.each(readings.listed(service.db, point, *_between(since, until), limit, offset), schemas.Reading.of)


@router.get("/readings/trend")
def get_trend(
    service: Cloud,
    _: Viewer,
    point: Name,
    since: datetime | None = None,
    until: datetime | None = None,
    buckets: Annotated[int, Query(ge=2, le=5000)] = 500,
) -> dict[str, Any]:
    """Each series' highest value in equal steps of time, as columns. `time` is in seconds since 1970.

    A mode's scores stand under its name, and the sizes of its findings under that name in `sizes`. `axes` has
    `rms` and `velocity_rms` by channel.
    """
    trend = trends.trend(service.db, point, *_between(since, until), buckets)
    return {
        **trend.scores,
        "point": point,
        "unit": trend.unit,
        "time": trend.time,
        **trend.levels,
        "sizes": trend.sizes,
        "axes": trend.axes,
    }


def _between(since: datetime | None, until: datetime | None) -> tuple[float, float]:
    start, end = (in_a_zone(at).timestamp() if at else None for at in (since, until))
    return start or 0.0, END_OF_TIME if end is None else end
