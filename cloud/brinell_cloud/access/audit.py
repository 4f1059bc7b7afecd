"""The audit trail. An entry is written in the transaction of what it records."""

import time
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, select

from brinell_cloud.store.database import Database, Row, page
from brinell_cloud.store.tables import audit


def record(connection: Connection, actor: str, action: str, subject: str, **detail: Any) -> None:
    connection.execute(
        audit.insert().values(
            id=uuid4().hex, time=time.time(), actor=actor, action=action, subject=subject, detail=detail
        )
    )


def trail(db: Database, limit: int, offset: int) -> Row:
    with db.read() as connection:
        return page(connection, select(audit).order_by(audit.c.time.desc(), audit.c.id), limit, offset)
