"""Alarms for sensors and gateways that have gone quiet. Hearing them again closes these."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.diagnosis.outlook import duration
from brinell.fields import derived_id
from brinell.monitor import alarms
from brinell.monitor.conditions import AlarmKind, Condition
from brinell_cloud.plant import alarm_life
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Alarm, Gateway, Point


def watch_silence(db: Database, settings: Settings, now: float) -> None:
    """Raise an alarm for each quiet gateway, and each quiet point of a live one."""
    with db.read() as session:  # Mostly there is nothing to do, and then nobody has to wait.
        if not any(_differences(session, settings, now)):
            return
    with db.change() as session:
        new, over = _differences(session, settings, now)
        for row in over:
            alarm_life.dismiss(row, now)
        for row in new:
            alarm_life.begin(session, settings, row)


def _differences(session: Session, settings: Settings, now: float) -> tuple[list[Alarm], list[Alarm]]:
    """The alarms that are due, and those that are over."""
    heard = select(Gateway.id, Gateway.last_seen).where(Gateway.retired.is_(None))
    seen = {gateway: at for gateway, at in session.execute(heard) if at}
    offline = {gateway for gateway, at in seen.items() if now - at > settings.gateway_silence_seconds}
    overdue = select(Point.id, Point.gateway, Point.last_seen, Point.silent_at)
    quiet = session.execute(overdue.where(Point.silent_at < now, Point.retired.is_(None))).all()
    silences = {row.point: row for row in alarm_life.live(session, Alarm.kind == "silence")}
    outages = {row.gateway: row for row in alarm_life.live(session, Alarm.kind == "offline")}

    new = [_quiet("offline", None, gateway, seen[gateway], now) for gateway in offline - outages.keys()]
    # Only a gateway that has reported since the deadline can vouch that its sensor said nothing.
    new += [
        _quiet("silence", point.id, point.gateway, point.last_seen, now)
        for point in quiet
        if point.id not in silences and seen.get(point.gateway, 0) > point.silent_at
    ]
    over = [silences[point] for point in silences.keys() - {point.id for point in quiet}]
    return new, over + [outages[gateway] for gateway in outages.keys() - offline]


def _quiet(kind: AlarmKind, point: str | None, gateway: str, last_seen: float, now: float) -> Alarm:
    reason = f"Nothing had been heard for {duration(timedelta(seconds=now - last_seen))}."
    key = derived_id(kind, point or gateway, now)
    told = alarms.Alarm(id=key, condition=Condition(kind=kind), level="plan", since=now, reason=reason)
    return alarm_life.new_row(told, point, gateway, None)
