"""Alarms."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from brinell.messages.topics import Name
from brinell.messages.uplink import LongText
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, IdInPath, Limit, Offset, Operator, Viewer
from brinell_cloud.plant import alarms

router = APIRouter(prefix="/alarms", tags=["alarms"])


class NewComment(schemas.Body):
    text: LongText = Field(min_length=1)


class Closing(schemas.Body):
    finding: alarms.Finding
    note: LongText | None = None


@router.get("", response_model=schemas.Page[schemas.Alarm])
def list_alarms(
    service: Cloud,
    _: Viewer,
    closed: bool | None = None,
    point: Name | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    return alarms.listed(service.db, limit, offset, closed=closed, point=point)


@router.get("/{alarm}", response_model=schemas.AlarmInFull)
def get_alarm(alarm: IdInPath, service: Cloud, _: Viewer) -> Any:
    return alarms.get(service.db, alarm)


@router.post("/{alarm}/acknowledge", response_model=schemas.AlarmInFull)
def acknowledge_alarm(alarm: IdInPath, service: Cloud, caller: Operator) -> Any:
    return alarms.acknowledge(service.db, alarm, caller.name)


@router.post("/{alarm}/comments", status_code=201, response_model=schemas.AlarmInFull)
def comment_on_alarm(alarm: IdInPath, body: NewComment, service: Cloud, caller: Operator) -> Any:
    return alarms.comment(service.db, alarm, body.text, caller.name)


@router.post("/{alarm}/close", response_model=schemas.AlarmInFull)
def close_alarm(alarm: IdInPath, body: Closing, service: Cloud, caller: Operator) -> Any:
    """The finding labels the alarm's recordings."""
    return alarms.close(service.db, alarm, body.finding, body.note or "", caller.name)
