"""One point: its verdict, its trends, its evidence and its settings."""

import time
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from brinell.diagnosis.outlook import duration
from brinell.fields import DAY, END_OF_TIME
from brinell.report.trends import Mark, trend_figures
from brinell_cloud.api.parameters import Cloud, NameInPath, Viewer
from brinell_cloud.console import evidence
from brinell_cloud.console.rendering import ALL, is_a_refresh, render
from brinell_cloud.models import versions
from brinell_cloud.plant import alarms, gateways, machines, points, recordings, trends

router = APIRouter()
_USUAL_DAYS, _STEPS, _ALARMS = 30, 400, 20
# A waveform that is further than this from the moment that was asked for is said to be so, in seconds.
_NEAR = 3600


@router.get("/points/{point}")
def point_page(
    point: NameInPath, request: Request, service: Cloud, _: Viewer, days: Annotated[int, Query(ge=0, le=ALL)] = 0
) -> Response:
    row, history = points.get(service.db, point), alarms.listed(service.db, _ALARMS, 0, point=point).items
    repairs, figures = points.repairs(service.db, row), []
    # A route's visits are weeks apart, and may have been uploaded long after.
    days = days or (_USUAL_DAYS if row.gateway else ALL)
    if not is_a_refresh(request):
        since = time.time() - days * DAY
        marks = [Mark(alarm.raised, alarm.title) for alarm in history if alarm.raised >= since]
        marks += [Mark(own.time, own.note or "Repair", is_repair=True) for own in repairs if own.time >= since]
        trend = trends.trend(service.db, point, since, END_OF_TIME, _STEPS)
        figures = trend_figures(trend, row.place, row.diagnosis, marks, "Local time")
    return render(
        request,
        "point",
        point=row,
        found=row.diagnosis,
        gateway=gateways.get(service.db, row.gateway) if row.gateway else None,
        alarms=history,
        repairs=repairs,
        days=days,
        trends=figures,
        latest=recordings.last_received(service.db, point),
        models=versions.listed(service.db, ALL, 0).items,
        gateways=gateways.names(service.db),
        machines=[] if is_a_refresh(request) else machines.names(service.db),
    )


@router.get("/points/{point}/evidence")
def point_evidence(
    point: NameInPath,
    request: Request,
    service: Cloud,
    _: Viewer,
    asked: evidence.Asked,
    at: Annotated[float | None, Query(ge=0, le=END_OF_TIME)] = None,
) -> Response:
    """A part of a page: the newest stored waveform, one that is named, or the nearest to a moment."""
    nearest = recordings.nearest(service.db, point, END_OF_TIME if at is None else at)
    key, gap = asked.recording or (nearest.id if nearest else None), None
    if nearest and at is not None and abs(nearest.time - at) > _NEAR:
        gap = f"{duration(timedelta(seconds=abs(nearest.time - at)))} {'later' if nearest.time > at else 'earlier'}"
    return render(request, "evidence", shown=evidence.shown(service, key, asked) if key else None, moment=at, gap=gap)


@router.get("/points/{point}/waterfall")
def point_waterfall(point: NameInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    return render(request, "waterfall", figures=evidence.waterfalls(service, point))
