"""Alarms as people see and handle them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import uuid4

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.fields import Text
from brinell.findings import Level
from brinell_cloud.access import audit, people
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import evidence
from brinell_cloud.plant.desired import touch
from brinell_cloud.store.database import Database
from brinell_cloud.store.edits import Seen, difference, require_unchanged
from brinell_cloud.store.queries import Page, is_set, matching, one, page
from brinell_cloud.store.tables import Alarm, Comment, Evidence, Point, Recording

# The same person's same words within so many seconds are one comment that was sent twice.
_ECHO_SECONDS = 60


@dataclass(frozen=True)
class AlarmInFull:
    alarm: Alarm
    comments: Sequence[Comment]
    recordings: Sequence[str]
    """Oldest first."""


class Work(BaseModel):
    """Only the fields that are sent change."""

    model_config = ConfigDict(extra="forbid")

    owner: Text | None = None
    due: date | None = None
    work_order: Text | None = None
    was: Seen = {}


def listed(
    db: Database,
    limit: int,
    offset: int,
    *,
    closed: bool | None = None,
    shelved: bool | None = None,
    point: str | None = None,
    level: Level | None = None,
    fault: str | None = None,
    owner: str | None = None,
    machine: str | None = None,
) -> Page[Alarm]:
    query = select(Alarm).where(*matching(Alarm, point=point, level=level, fault=fault, owner=owner))
    query = query.where(*is_set(Alarm.closed, closed), *is_set(Alarm.shelved_until, shelved))
    if machine:
        query = query.where(Alarm.point.in_(select(Point.id).filter_by(machine_id=machine)))
    with db.read() as session:
        return page(session, query.order_by(Alarm.raised.desc(), Alarm.id), limit, offset)


def get(db: Database, alarm: str) -> AlarmInFull:
    recordings = select(Recording.id).join(Evidence, Evidence.recording == Recording.id).where(Evidence.alarm == alarm)
    with db.read() as session:
        return AlarmInFull(
            one(session, Alarm, alarm),
            session.scalars(select(Comment).filter_by(alarm=alarm).order_by(Comment.time)).all(),
            session.scalars(recordings.order_by(Recording.time)).all(),
        )


def recordings_that_show(db: Database, alarm: str) -> list[Recording]:
    """Oldest first. Release 0.1.0 counted others among an alarm's recordings too."""
    with db.read() as session:
        return evidence.showing(session, one(session, Alarm, alarm))


def acknowledge(db: Database, alarm: str, actor: str) -> AlarmInFull:
    with db.change() as session:
        row = one(session, Alarm, alarm)
        if not row.acknowledged and not row.closed:
            row.acknowledged, row.acknowledged_by = time.time(), actor
            audit.record(session, actor, "alarm.acknowledge", alarm)
    return get(db, alarm)


def comment(db: Database, alarm: str, text: str, actor: str) -> AlarmInFull:
    with db.change() as session:
        last = session.scalar(
            select(Comment).filter_by(alarm=alarm, author=actor).order_by(Comment.time.desc()).limit(1)
        )
        if not last or last.text != text or time.time() - last.time > _ECHO_SECONDS:
            add_comment(session, one(session, Alarm, alarm), text, actor)
    return get(db, alarm)


def assign(db: Database, alarm: str, work: Work, actor: str) -> AlarmInFull:
    given = work.model_dump(mode="json", exclude_unset=True, exclude={"was"})
    given = {name: value or None for name, value in given.items()}
    with db.change() as session:
        row = one(session, Alarm, alarm)
        before = {"owner": row.owner, "due": row.due.isoformat() if row.due else None, "work_order": row.work_order}
        require_unchanged(before, work.was, given)
        if changed := difference(before, given):
            if row.closed:
                raise ConflictError("the alarm is closed, and does not change again; add a comment instead")
            if changed.get("owner") and work.owner not in people.with_access(session):
                raise InputError(f"owner: nobody named {work.owner} has access")
            for name in changed.keys() & given.keys():
                setattr(row, name, getattr(work, name) or None)
            audit.record(session, actor, "alarm.assign", alarm, **changed)
    return get(db, alarm)


def close(db: Database, alarm: str, finding: str, note: str, actor: str) -> AlarmInFull:
    """If its condition lasts, that is accepted at the alarm's level, and the gateway is told so."""
    with db.change() as session:
        row = one(session, Alarm, alarm)
        if row.closed:
            by_whom = f", by {row.closed_by}" if row.closed_by else ""
            raise ConflictError(f"the alarm is closed already{by_whom}; its recordings can still be relabelled")
        row.closed, row.closed_by, row.finding = time.time(), actor, finding
        row.shelved_until = row.shelved_by = None
        if note:
            add_comment(session, row, note, actor)
        audit.record(session, actor, "alarm.close", alarm, finding=finding)
        evidence.label_with_finding(session, row)
        if row.point and row.ended is None:
            touch(session, one(session, Point, row.point).gateway)
    return get(db, alarm)


def add_comment(session: Session, alarm: Alarm, text: str, actor: str) -> None:
    session.add(Comment(id=uuid4().hex, alarm=alarm.id, time=time.time(), author=actor, text=text))
    audit.record(session, actor, "alarm.comment", alarm.id, text=text)
