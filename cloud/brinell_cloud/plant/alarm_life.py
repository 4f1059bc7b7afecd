"""How an alarm's row begins, rises and ends. A closed one is never changed in what people see of it."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from brinell.findings import is_above
from brinell.monitor import alarms
from brinell_cloud.plant.announcements import notify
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
    shelf = _shelf_for(session, row)
    if shelf:
        row.shelved_until, row.shelved_by = shelf.shelved_until, shelf.shelved_by
        shelf.shelved_until = shelf.shelved_by = None
    session.add(row)
    session.flush()
    if not shelf:
        notify(session, settings, row)


def _shelf_for(session: Session, row: Alarm) -> Alarm | None:
    """A condition that comes and goes stays shelved, unless it is worse or another specimen's."""
    same = select(Alarm).filter_by(point=row.point, condition_key=row.condition_key, repairs=row.repairs)
    shelved = session.scalars(same.where(Alarm.shelved_until > time.time()))
    return next(
        (old for old in shelved if (old.point or old.gateway == row.gateway) and not is_above(row.level, old.level)),
        None,
    )


def end(row: Alarm, at: float) -> None:
    """It stays in the list until a person says what was found."""
    if row.ended is None:
        row.ended = at
        if row.closed is None:
            row.cleared = at


def dismiss(row: Alarm, at: float, actor: str | None = None) -> None:
    """End and close one about which there is nothing to find out."""
    end(row, at)
    if row.closed is None:
        row.closed, row.closed_by = at, actor
