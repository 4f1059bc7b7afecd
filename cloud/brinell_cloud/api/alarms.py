"""Alarms."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from brinell.fields import LongText, Name, Text, in_a_zone
from brinell.findings import Level
from brinell.modes import LabelFault, ModeName
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, IdInPath, Limit, Offset, Operator, Viewer
from brinell_cloud.plant import alarms, shelving

router = APIRouter(prefix="/alarms", tags=["alarms"])


class NewComment(schemas.Body):
    text: LongText = Field(min_length=1)


class Shelving(schemas.Body):
    until: datetime
    """At most a year ahead. With no zone it is in UTC."""
    note: LongText | None = None


class Closing(schemas.Body):
    finding: LabelFault
    """What was found at the machine: a mode, `none` for no damage, or `other`, which labels nothing."""
    note: LongText | None = None


@router.get("", response_model=schemas.Page[schemas.Alarm])
def list_alarms(
    service: Cloud,
    _: Viewer,
    closed: bool | None = None,
    shelved: bool | None = None,
    point: Name | None = None,
    level: Level | None = None,
    fault: ModeName | None = None,
    owner: Text | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    return alarms.listed(
        service.db, limit, offset, closed=closed, shelved=shelved, point=point, level=level, fault=fault, owner=owner
    )


@router.get("/{alarm}")
def get_alarm(alarm: IdInPath, service: Cloud, _: Viewer) -> schemas.AlarmInFull:
    return schemas.AlarmInFull.of(alarms.get(service.db, alarm))


@router.patch("/{alarm}")
def assign_alarm(alarm: IdInPath, body: alarms.Work, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    """Its owner, its due date and its work order."""
    return schemas.AlarmInFull.of(alarms.assign(service.db, alarm, body, caller.name))


@router.post("/{alarm}/acknowledge")
def acknowledge_alarm(alarm: IdInPath, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    return schemas.AlarmInFull.of(alarms.acknowledge(service.db, alarm, caller.name))


@router.post("/{alarm}/comments", status_code=201)
def comment_on_alarm(alarm: IdInPath, body: NewComment, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    return schemas.AlarmInFull.of(alarms.comment(service.db, alarm, body.text, caller.name))


@router.post("/{alarm}/close")
def close_alarm(alarm: IdInPath, body: Closing, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    """The finding labels the recordings that show the condition. If that lasts, it is accepted at this level."""
    return schemas.AlarmInFull.of(alarms.close(service.db, alarm, body.finding, body.note or "", caller.name))


@router.post("/{alarm}/shelve")
def shelve_alarm(alarm: IdInPath, body: Shelving, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    """It is quiet until then, also if it clears and comes again. A rise of its level ends that."""
    until = in_a_zone(body.until).timestamp()
    shelving.shelve(service.db, alarm, until, body.note or "", caller.name)
    return schemas.AlarmInFull.of(alarms.get(service.db, alarm))


@router.delete("/{alarm}/shelve")
def unshelve_alarm(alarm: IdInPath, service: Cloud, caller: Operator) -> schemas.AlarmInFull:
    shelving.unshelve(service.db, alarm, caller.name)
    return schemas.AlarmInFull.of(alarms.get(service.db, alarm))
