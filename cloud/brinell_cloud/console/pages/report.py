"""The weekly report."""

import calendar
from zoneinfo import available_timezones

from fastapi import APIRouter, Request, Response

from brinell_cloud.api.parameters import Cloud, Viewer
from brinell_cloud.console.rendering import render
from brinell_cloud.plant import weekly_sending

router = APIRouter()


@router.get("/report")
def report_page(request: Request, service: Cloud, caller: Viewer) -> Response:
    report, schedule = weekly_sending.this_week(service.db, service.settings)
    return render(
        request,
        "weekly",
        report=report,
        schedule=schedule,
        recipients=len(weekly_sending.recipients(service.settings)),
        weekdays=[day.name.capitalize() for day in calendar.Day],
        zones=sorted(available_timezones()) if caller.role == "admin" else [],
    )
