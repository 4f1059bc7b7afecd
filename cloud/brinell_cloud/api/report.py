"""The weekly report, and its schedule."""

from fastapi import APIRouter

from brinell_cloud.api.parameters import Admin, Cloud, Viewer
from brinell_cloud.plant import weekly, weekly_sending
from brinell_cloud.store.documents import Schedule

router = APIRouter(prefix="/report", tags=["report"])


@router.get("")
def get_report(service: Cloud, _: Viewer) -> weekly.WeeklyReport:
    """Of the last seven days."""
    return weekly_sending.this_week(service.db, service.settings)[0]


@router.get("/schedule")
def get_schedule(service: Cloud, _: Viewer) -> Schedule:
    with service.db.read() as session:
        return weekly_sending.schedule(session, service.settings)


@router.put("/schedule")
def set_schedule(body: Schedule, service: Cloud, caller: Admin) -> Schedule:
    weekly_sending.set_schedule(service.db, service.settings, body, caller.name)
    return body


@router.post("/send", status_code=202)
def send_report(service: Cloud, caller: Admin) -> None:
    """Now, beside its schedule."""
    weekly_sending.send_now(service.db, service.settings, caller.name)
