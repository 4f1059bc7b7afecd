"""The lists of alarms, and one alarm."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response

from brinell.diagnosis.outlook import outlook
from brinell_cloud.access import people
from brinell_cloud.api.parameters import Cloud, IdInPath, Offset, Viewer
from brinell_cloud.console import evidence
from brinell_cloud.console.rendering import PAGE, is_a_refresh, render
from brinell_cloud.plant import alarms, points
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

router = APIRouter()


@router.get("/alarms")
def alarms_page(
    request: Request,
    service: Cloud,
    caller: Viewer,
    closed: bool = False,
    shelved: bool = False,
    mine: bool = False,
    offset: Offset = 0,
) -> Response:
    on_the_shelf, owner = None if closed or mine else shelved, caller.name if mine else None
    found = alarms.listed(service.db, PAGE, offset, closed=closed, shelved=on_the_shelf, owner=owner)
    places = points.by_id(service.db, (alarm.point for alarm in found.items))
    tab = "closed" if closed else "mine" if mine else "shelved" if shelved else ""
    return render(request, "alarms", found=found, points=places, tab=tab, offset=offset)


@router.get("/alarms/{alarm}")
def alarm_page(alarm: IdInPath, request: Request, service: Cloud, _: Viewer, asked: evidence.Asked) -> Response:
    found, showing = alarms.get(service.db, alarm), alarms.recordings_that_show(service.db, alarm)
    row = found.alarm
    point = points.get(service.db, row.point) if row.point else None
    latest = point.diagnosis if point and row.ended is None and row.kind != "silence" else None
    trouble = row.condition.trouble(latest) if latest else None
    is_repaired = point and row.repairs is not None and row.repairs < point.repairs
    repairs = points.repairs(service.db, point) if point and is_repaired else []
    with service.db.read() as session:
        owners = people.with_access(session)
    return render(
        request,
        "alarm",
        alarm=row,
        latest=latest,
        outlook=outlook(trouble, latest.time) if trouble and latest else None,
        repair=next((own for own in repairs if own.time >= row.raised), None),
        comments=found.comments,
        showing=showing,
        point=point,
        owners=owners,
        shown=None if is_a_refresh(request) else _shown(service, showing, asked),
    )


@router.get("/alarms/{alarm}/evidence")
def alarm_evidence(alarm: IdInPath, request: Request, service: Cloud, _: Viewer, asked: evidence.Asked) -> Response:
    return render(request, "evidence", shown=_shown(service, alarms.recordings_that_show(service.db, alarm), asked))


def _shown(service: Service, showing: Sequence[Recording], asked: evidence.Asked) -> evidence.Shown | None:
    return evidence.shown(service, asked.recording or showing[-1].id, asked, showing) if showing else None
