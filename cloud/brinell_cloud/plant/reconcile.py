"""Bringing alarms into line with what a gateway reports.

Alarms are matched by condition, so that a gateway that has forgotten an id opens no second one. Where the two sides
disagree the alarm is open: a person can close it again, but cannot see one that is missing.
"""

from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.findings import is_above
from brinell.messages.uplink import AlarmEvent, Batch, Standing, StatedAlarm
from brinell.monitor.life import Specimen
from brinell_cloud.plant import alarm_life, protocol1
from brinell_cloud.plant.claims import Claims
from brinell_cloud.plant.desired import touch
from brinell_cloud.plant.ledger import Ledger
from brinell_cloud.plant.points import begin_specimen
from brinell_cloud.settings import Settings
from brinell_cloud.store.tables import Alarm, Point


def reconcile(session: Session, settings: Settings, gateway: str, claims: Claims, batch: Batch, now: float) -> None:
    """Doing it twice changes nothing."""
    named = {*batch.standing, *(event.point for event in batch.alarms)} & claims.accepted
    if not named:
        return
    points = {point.id: point for point in session.scalars(select(Point).where(Point.id.in_(named)))}
    standing = {name: stated for name, stated in batch.standing.items() if name in claims.own}
    for name, stated in standing.items():
        _take_lost_repair(session, points[name], stated.specimen or Specimen(), now)

    def is_current(point: Point, specimen: Specimen | None) -> bool:
        """Whether the gateway speaks of the point as it is now."""
        return point.id in claims.own and not point.specimen.is_after(specimen or Specimen())

    ledger = Ledger(session, settings, gateway, named, now)
    for event in batch.alarms:
        if not (point := points.get(event.point)) or point.retired:
            continue
        if isinstance(event, AlarmEvent):
            take_event(ledger, point, event, is_current=is_current(point, event.specimen))
        else:
            protocol1.take_event(ledger, point, event, is_own=point.id in claims.own)
    for name, stated in standing.items():
        if is_current(points[name], stated.specimen):
            take_standing(ledger, points[name], stated)
    ledger.finish()


def _take_lost_repair(session: Session, point: Point, stated: Specimen, now: float) -> None:
    """The gateway remembers what a restore has taken from the records."""
    if stated.is_after(point.specimen):
        begin_specimen(session, point, stated, now)
    elif stated.since == point.repaired and stated.repairs > point.repairs:
        point.repairs = stated.repairs
        touch(session, point.gateway)


def take_event(ledger: Ledger, point: Point, event: AlarmEvent, *, is_current: bool) -> None:
    row = ledger.session.get(Alarm, event.alarm.id)
    if row and row.point != point.id:
        return
    if is_current and event.change in ("raised", "updated"):
        if not row or row.ended is None:
            _take_alarm(ledger, point, event)
        return
    if not row:  # A full spool gave up its raising, or it was overtaken by a repair or a move.
        row = ledger.remember(point, event.alarm, event.specimen.repairs if event.specimen else None, event.time)
    if is_current:
        ledger.expect(row, event.evidence)
        ledger.end(row, event.time)
        if event.change == "superseded":
            alarm_life.dismiss(row, ledger.now)


def take_standing(ledger: Ledger, point: Point, standing: Standing) -> None:
    for row in ledger.live(point):
        if row.id in standing.ended:
            ledger.end(row, ledger.now)
    for stated in standing.alarms:
        _take_alarm(ledger, point, stated)


def _take_alarm(ledger: Ledger, point: Point, stated: StatedAlarm) -> None:
    """See that its condition is open here, or was closed at its level."""
    told = stated.alarm
    row = next((row for row in ledger.live(point) if row.condition_key == told.condition.key), None)
    if row and is_above(told.level, row.level):
        if row.closed is None:
            ledger.rise(row, told)
        else:
            ledger.end(row, ledger.now)
    if not row or row.ended is not None:
        if ledger.session.get(Alarm, told.id):
            told = told.model_copy(update={"id": uuid4().hex, "since": ledger.now})
        row = ledger.begin(point, told)
    ledger.expect(row, stated.evidence)
