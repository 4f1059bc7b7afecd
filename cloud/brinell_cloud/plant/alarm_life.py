"""How an alarm's row begins, rises and ends. A closed one is never changed in what people see of it."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from brinell.monitor import alarms
from brinell_cloud.plant import notifications
from brinell_cloud.settings import Settings
from brinell_cloud.store.tables import Alarm


def live(session: Session, *where: ColumnElement[bool]) -> Sequence[Alarm]:
    """Those whose condition is not known to be over, closed or not."""
    return session.scalars(select(Alarm).where(Alarm.ended.is_(None), *where)).all()


def new_row(told: alarms.Alarm, point: str | None, gateway: str | None, repairs: int | None) -> Alarm:
    row = Alarm(id=told.id, point=point, gateway=gateway, repairs=repairs, level=told.level, raised=told.since)
    row.condition, row.reason = told.condition, told.reason
    return row


def begin(session: Session, settings: Settings, row: Alarm) -> None:
    session.flush()  # Whatever it takes the place of must have ended first.
    session.add(row)
    session.flush()
    notify(session, settings, row)


def notify(session: Session, settings: Settings, row: Alarm) -> None:
    urgency = " (act now)" if row.level == "act" else ""
    link = f"\n{settings.public_url.rstrip('/')}/alarms/{row.id}" if settings.public_url else ""
    notifications.queue(
        session, settings, f"{row.condition.title}: {row.point or row.gateway}{urgency}", row.reason + link
    )


def end(row: Alarm, time: float) -> None:
    """It stays in the list until a person says what was found."""
    if row.ended is None:
        row.ended = time
        if row.closed is None:
            row.cleared = time


def dismiss(row: Alarm, time: float, actor: str | None = None) -> None:
    """End and close one about which there is nothing to find out."""
    end(row, time)
    if row.closed is None:
        row.closed, row.closed_by = time, actor
