"""When the weekly report is sent."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import weekly
from brinell_cloud.plant.notifications import Message, Target, queue, targets
from brinell_cloud.settings import Settings
from brinell_cloud.store import site
from brinell_cloud.store.database import Database
from brinell_cloud.store.documents import Schedule
from brinell_cloud.store.edits import difference


def recipients(settings: Settings) -> list[Target]:
    return targets(settings, "report_urls") or targets(settings, "notify_urls")


def schedule(session: Session, settings: Settings) -> Schedule:
    """Until an admin has set one, the report goes only to addresses that were given for it."""
    return site.as_it_is(session).schedule or Schedule(enabled=bool(targets(settings, "report_urls")))


def this_week(db: Database, settings: Settings) -> tuple[weekly.WeeklyReport, Schedule]:
    with db.read() as session:
        planned = schedule(session, settings)
        return weekly.compile_report(session, time.time(), ZoneInfo(planned.zone)), planned


def set_schedule(db: Database, settings: Settings, new: Schedule, actor: str) -> None:
    if new.enabled:
        _require_recipients(settings)
    with db.change() as session:
        if changed := difference(schedule(session, settings).model_dump(), new.model_dump()):
            audit.record(session, actor, "report.schedule", "weekly report", **changed)
            row = site.to_change(session)
            row.schedule, row.reported = new, time.time()


def send_now(db: Database, settings: Settings, actor: str) -> None:
    _require_recipients(settings)
    message = _message(db, settings, time.time())
    with db.write() as session:
        queue(session, recipients(settings), message)
        audit.record(session, actor, "report.send", "weekly report")


def send_if_due(db: Database, settings: Settings, now: float) -> None:
    """One that was missed while the service was down is sent late, and once."""
    with db.read() as session:
        planned, reported = schedule(session, settings), site.as_it_is(session).reported
    if not planned.enabled or (reported and reported >= last_turn(planned, now)):
        return
    message = _message(db, settings, now) if reported else None  # The first is sent at its turn.
    with db.change() as session:
        if (row := site.to_change(session)).reported == reported:
            row.reported = now
            if message:
                queue(session, recipients(settings), message)


def last_turn(planned: Schedule, now: float) -> float:
    """By the clock on the wall, so it keeps its hour when summer time begins."""
    local = datetime.fromtimestamp(now, ZoneInfo(planned.zone))
    turn = local.replace(hour=planned.hour, minute=0, second=0, microsecond=0, fold=0)
    turn -= timedelta(days=(local.weekday() - planned.weekday) % 7)
    return (turn if turn.timestamp() <= now else turn - timedelta(weeks=1)).timestamp()


def _require_recipients(settings: Settings) -> None:
    if not recipients(settings):
        raise ConflictError("there is no address to send it to; set BRINELL_REPORT_URLS, and start the service again")


def _message(db: Database, settings: Settings, now: float) -> Message:
    with db.read() as session:
        zone = ZoneInfo(schedule(session, settings).zone)
        report, link = weekly.compile_report(session, now, zone), site.link(session, settings, "/report")
    title = f"Brinell: the week to {report.until.astimezone(zone):%Y-%m-%d}"
    return Message(title, weekly.as_text(report, zone, link))
