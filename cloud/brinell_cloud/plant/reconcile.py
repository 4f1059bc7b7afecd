"""Bringing alarms into line with what a gateway reports.

Alarms are matched by condition, so that a gateway that has forgotten an id opens no second one. Where the two sides
disagree the alarm is open: a person can close it again, but cannot see one that is missing.
"""

from collections import defaultdict
from collections.abc import Iterable
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.fields import derived_id
from brinell.findings import is_above
from brinell.messages.protocol1 import AlarmEvent1
from brinell.messages.uplink import AlarmEvent, Batch, StatedAlarm
from brinell.monitor import alarms
from brinell.monitor.life import Specimen
from brinell_cloud.plant import alarm_life, evidence
from brinell_cloud.plant.claims import Claims
from brinell_cloud.plant.desired import touch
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
    ledger = _Ledger(session, settings, gateway, claims, named, now)
    for event in batch.alarms:
        if (point := points.get(event.point)) and not point.retired:
            ledger.take_event(point, event) if isinstance(event, AlarmEvent) else ledger.take_event1(point, event)
    for name, stated in standing.items():
        if ledger.is_current(points[name], stated.specimen):
            ledger.take_ended(points[name], stated.ended)
            for alarm in stated.alarms:
                ledger.state(points[name], alarm)
    evidence.link(session, ledger.links)
    if ledger.has_changed:
        touch(session, gateway)


def alarm_of_protocol_1(session: Session, point: str, key: str) -> Alarm | None:
    """Such a gateway keeps one id through what are several alarms here. Each one's id follows from the last."""
    last = None
    while (row := session.get(Alarm, key)) and row.point == point:
        last, key = row, derived_id(key)
    return last


def _take_lost_repair(session: Session, point: Point, stated: Specimen, now: float) -> None:
    """The gateway remembers what a restore has taken from the records."""
    if stated.is_after(point.specimen):
        begin_specimen(session, point, stated, now)
    elif stated.since == point.repaired and stated.repairs > point.repairs:
        point.repairs = stated.repairs
        touch(session, point.gateway)


class _Ledger:
    """The live alarms of the points in one report."""

    def __init__(
        self, session: Session, settings: Settings, gateway: str, claims: Claims, points: set[str], now: float
    ) -> None:
        self._session, self._settings, self._gateway, self._claims, self._now = session, settings, gateway, claims, now
        self._rows: defaultdict[str | None, list[Alarm]] = defaultdict(list)
        for row in alarm_life.live(session, Alarm.point.in_(points)):
            self._rows[row.point].append(row)
        self.links: list[tuple[str, str]] = []
        self.has_changed = False

    def is_current(self, point: Point, specimen: Specimen | None) -> bool:
        """Whether the gateway speaks of the point as it is now."""
        return point.id in self._claims.own and not point.specimen.is_after(specimen or Specimen())

    def state(self, point: Point, stated: StatedAlarm) -> None:
        told = stated.alarm
        row = next((row for row in self._live(point) if row.condition_key == told.condition.key), None)
        if row and is_above(told.level, row.level):
            if row.closed is None:
                row.level, row.reason, self.has_changed = told.level, told.reason, True
                row.acknowledged = row.acknowledged_by = None  # That was for a lesser alarm.
                alarm_life.notify(self._session, self._settings, row)
            else:
                self._end(row, self._now)
        if not row or row.ended is not None:
            if self._session.get(Alarm, told.id):
                told = told.model_copy(update={"id": uuid4().hex, "since": self._now})
            row = self._begin(point, told)
        self._announce(row, stated.evidence)

    def take_ended(self, point: Point, ids: list[str]) -> None:
        for row in self._live(point):
            if row.id in ids:
                self._end(row, self._now)

    def take_event(self, point: Point, event: AlarmEvent) -> None:
        row, is_current = self._session.get(Alarm, event.alarm.id), self.is_current(point, event.specimen)
        if row and row.point != point.id:
            return
        if is_current and event.change in ("raised", "updated"):
            if not row or row.ended is None:
                self.state(point, event)
            return
        if not row:  # A full spool gave up its raising, or it was overtaken by a repair or a move.
            row = self._remember(point, event.alarm, event.specimen.repairs if event.specimen else None, event.time)
        if is_current:
            self._announce(row, event.evidence)
            self._end(row, event.time)
        if is_current and event.change == "superseded":
            alarm_life.dismiss(row, self._now)

    def take_event1(self, point: Point, event: AlarmEvent1) -> None:
        told, row = event.as_alarm(), alarm_of_protocol_1(self._session, point.id, event.alarm)
        is_known = self._session.get(Alarm, event.alarm) is not None
        if is_known and not row:
            return  # It is another point's.
        is_over = event.change == "cleared" or point.id not in self._claims.own
        if not row and is_over:
            self._remember(point, told, point.repairs, event.time)
        elif not row:
            self._end_kind(point, event)
            self._begin(point, told)
        elif is_over and point.id in self._claims.own:
            self._end(row, event.time)
        elif not is_over and event.change == "updated" and row.fault != event.fault and row.repairs == point.repairs:
            if row.closed is not None:  # It cannot be told of a closing, but another part is still news.
                self._end_kind(point, event)
                self._begin(point, told.model_copy(update={"id": derived_id(row.id)}))
            elif row.ended is None:
                self._end_kind(point, event, but=row)
                row.condition, row.reason = told.condition, told.reason

    def _live(self, point: Point) -> list[Alarm]:
        return [row for row in self._rows[point.id] if row.ended is None]

    def _begin(self, point: Point, told: alarms.Alarm) -> Alarm:
        row = alarm_life.new_row(told, point.id, self._gateway, point.repairs)
        self._rows[point.id].append(alarm_life.begin(self._session, self._settings, row))
        self.has_changed = True
        return row

    def _remember(self, point: Point, told: alarms.Alarm, repairs: int | None, time: float) -> Alarm:
        """One that is over by the time it is first heard of."""
        row = alarm_life.new_row(told, point.id, self._gateway, repairs)
        alarm_life.end(row, time)
        self._session.add(row)
        return row

    def _end(self, row: Alarm, time: float) -> None:
        self.has_changed |= row.ended is None
        alarm_life.end(row, time)

    def _end_kind(self, point: Point, event: AlarmEvent1, but: Alarm | None = None) -> None:
        """A gateway of protocol 1 has one alarm of each kind, so it has forgotten any other."""
        for row in self._live(point):
            if row.kind == event.kind and row is not but:
                self._end(row, event.time)
        self._session.flush()

    def _announce(self, row: Alarm, recordings: Iterable[str]) -> None:
        if row.closed is None:
            self.links += [(row.id, recording) for recording in recordings]
