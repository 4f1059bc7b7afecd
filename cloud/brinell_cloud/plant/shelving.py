"""Putting an alarm aside until a date."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.fields import DAY
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant.alarms import add_comment
from brinell_cloud.plant.announcements import notify
from brinell_cloud.plant.desired import touch
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Alarm, Point

LONGEST_DAYS = 366


def shelve(db: Database, alarm: str, until: float, note: str, actor: str) -> None:
    """A second time, it moves the date."""
    if not 0 < until - time.time() <= LONGEST_DAYS * DAY:
        raise InputError("an alarm can be shelved until a time in the future, at most a year ahead")
    with db.change() as session:
        row = one(session, Alarm, alarm)
        if row.closed:
            raise ConflictError("the alarm is closed, so there is nothing to shelve")
        _set(session, row, until, actor)
        if note:
            add_comment(session, row, note, actor)
        audit.record(session, actor, "alarm.shelve", alarm, until=time.strftime("%F %H:%M UTC", time.gmtime(until)))


def unshelve(db: Database, alarm: str, actor: str) -> None:
    with db.change() as session:
        if (row := one(session, Alarm, alarm)).shelved_until:
            _set(session, row, None, None)
            audit.record(session, actor, "alarm.unshelve", alarm)


def end_shelvings(db: Database, settings: Settings, now: float) -> None:
    """Those whose time has come. One that still lasts notifies again, and wants a new acknowledgement."""
    due = select(Alarm).where(Alarm.shelved_until <= now)
    with db.read() as session:  # Mostly there is none, and then nobody has to wait.
        if not session.scalar(due.limit(1)):
            return
    with db.change() as session:
        for row in session.scalars(due).all():
            _set(session, row, None, None)
            if row.ended is None and row.closed is None:
                row.acknowledged = row.acknowledged_by = None
                notify(session, settings, row)


def _set(session: Session, row: Alarm, until: float | None, actor: str | None) -> None:
    row.shelved_until, row.shelved_by = until, actor
    if row.point and row.ended is None:
        touch(session, one(session, Point, row.point).gateway)
