"""The audit trail. An entry is written in the transaction of what it records."""

import time
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, page
from brinell_cloud.store.tables import AuditEntry


def record(session: Session, actor: str, action: str, subject: str, /, **detail: object) -> None:
    session.add(
        AuditEntry(id=uuid4().hex, time=time.time(), actor=actor, action=action, subject=subject, detail=detail)
    )


def trail(db: Database, limit: int, offset: int) -> Page[AuditEntry]:
    with db.read() as session:
        return page(session, select(AuditEntry).order_by(AuditEntry.time.desc(), AuditEntry.id), limit, offset)
