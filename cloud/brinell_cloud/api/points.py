"""Points and their readings."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query

from brinell.messages.topics import Name
from brinell.messages.uplink import LongText, PointSettings, Text
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, Limit, NameInPath, Offset, Operator, Viewer
from brinell_cloud.plant import points, readings

router = APIRouter(tags=["points"])


class NewPoint(schemas.Body):
    id: Name
    gateway: Name | None = None
    """With none, the first gateway to hear the point takes it."""
    settings: PointSettings = PointSettings()


class PointChanges(PointSettings):
    """Only the fields that are sent change."""

    gateway: Name | None = None


class Repair(schemas.Body):
    note: LongText = ""


@router.get("/points", response_model=schemas.Page[schemas.Point])
def list_points(
    service: Cloud,
    _: Viewer,
    gateway: Name | None = None,
    state: Text | None = None,
    search: Text | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """Worst first."""
    found = points.listed(service.db, gateway=gateway, state=state, search=search)
    return {"items": found[offset : offset + limit], "total": len(found)}


@router.post("/points", status_code=201, response_model=schemas.Point)
def create_point(body: NewPoint, service: Cloud, caller: Operator) -> Any:
    return _synced(service, points.create(service.db, body.id, body.gateway, body.settings, caller.name))


@router.get("/points/{point}", response_model=schemas.Point)
def get_point(point: NameInPath, service: Cloud, _: Viewer) -> Any:
    return points.get(service.db, point)


@router.patch("/points/{point}", response_model=schemas.Point)
def change_point(point: NameInPath, body: PointChanges, service: Cloud, caller: Operator) -> Any:
    return _synced(
        service, points.change(service.db, point, body.model_dump(mode="json", exclude_unset=True), caller.name)
    )


@router.post("/points/{point}/capture", status_code=202, response_model=schemas.Point)
def capture_waveform(point: NameInPath, service: Cloud, _: Operator) -> Any:
    """Have the gateway send the point's next recording."""
    return _synced(service, points.request_waveform(service.db, point))


@router.post("/points/{point}/repairs", response_model=schemas.Point)
def record_repair(point: NameInPath, service: Cloud, caller: Operator, body: Repair | None = None) -> Any:
    """The gateway clears the point's alarms and learns a new baseline."""
    return _synced(service, points.record_repair(service.db, point, body.note if body else "", caller.name))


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
    return readings.listed(service.db, point, *_between(since, until), limit, offset)


@router.get("/readings/trend")
def get_trend(
    service: Cloud,
    _: Viewer,
    point: Name,
    since: datetime | None = None,
    until: datetime | None = None,
    buckets: Annotated[int, Query(ge=2, le=5000)] = 500,
) -> dict[str, Any]:
    """Each series' highest value in equal steps of time, as columns. `time` is in seconds since 1970."""
    return readings.trend(service.db, point, *_between(since, until), buckets)


def _between(since: datetime | None, until: datetime | None) -> tuple[float, float]:
    start, end = (at.replace(tzinfo=at.tzinfo or UTC).timestamp() if at else None for at in (since, until))
    return start or 0.0, 5e9 if end is None else end


def _synced(service: Cloud, point: Any) -> Any:
    service.registry.sync()
    return point
