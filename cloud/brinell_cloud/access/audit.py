"""The audit trail. An entry is written in the transaction of what it records."""

import time
from collections.abc import Sequence
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, matching, page
from brinell_cloud.store.tables import AuditEntry


def record(session: Session, actor: str, action: str, subject: str, /, **detail: object) -> None:
    session.add(
        AuditEntry(id=uuid4().hex, time=time.time(), actor=actor, action=action, subject=subject, detail=detail)
    )


def trail(
    db: Database, limit: int, offset: int, *, actor: str | None = None, topic: str | None = None
) -> Page[AuditEntry]:
    """A ``topic`` is what an action's name starts with, such as `alarm`."""
    query = select(AuditEntry).where(*matching(AuditEntry, actor=actor))
    if topic:
        query = query.where(AuditEntry.action.startswith(f"{topic}.", autoescape=True))
    with db.read() as session:
        return page(session, query.order_by(AuditEntry.time.desc(), AuditEntry.id), limit, offset)


def about(db: Database, subject: str, action: str) -> Sequence[AuditEntry]:
    """Oldest first."""
    with db.read() as session:
        return session.scalars(
            select(AuditEntry).filter_by(subject=subject, action=action).order_by(AuditEntry.time)
        ).all()
