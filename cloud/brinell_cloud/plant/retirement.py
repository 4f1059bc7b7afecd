"""Taking points, machines and gateways out of service. They leave the lists and raise nothing; their history stays."""

import time

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from brinell_cloud.access import audit, tokens
from brinell_cloud.plant import alarm_life, machines
from brinell_cloud.plant.desired import touch
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Alarm, Gateway, Machine, Pin, Point, Token


def retire_point(db: Database, point: str, actor: str) -> None:
    with db.change() as session:
        _retire_point(session, one(session, Point, point), actor)


def retire_machine(db: Database, machine: str, actor: str) -> None:
    """With its points."""
    with db.change() as session:
        row = one(session, Machine, machine)
        if not row.retired:
            for point in machines.points_of(session, row):
                _retire_point(session, point, actor)
            row.retired, row.address = time.time(), None
            audit.record(session, actor, "machine.retire", machine, name=row.name)


def retire_gateway(service: Service, gateway: str, actor: str) -> None:
    """Its tokens end. Its points stay, with their settings and alarms, for the first gateway that hears them."""
    with service.db.change() as session:
        row, now = one(session, Gateway, gateway), time.time()
        if row.retired:
            return
        row.retired = now
        tokens.revoke_all(session, Token.gateway == gateway)
        session.execute(update(Point).filter_by(gateway=gateway).values(gateway=None))
        session.execute(delete(Pin).filter_by(gateway=gateway))
        for alarm in alarm_life.live(session, Alarm.gateway == gateway, Alarm.kind == "offline"):
            alarm_life.dismiss(alarm, now, actor)
        touch(session, gateway)
        audit.record(session, actor, "gateway.retire", gateway)
    service.registry.sync()


def _retire_point(session: Session, point: Point, actor: str) -> None:
    if point.retired:
        return
    point.retired = now = time.time()
    unfinished = Alarm.ended.is_(None) | Alarm.closed.is_(None)
    for alarm in session.scalars(select(Alarm).where(Alarm.point == point.id, unfinished)):
        alarm_life.dismiss(alarm, now, actor)
    touch(session, point.gateway)
    audit.record(session, actor, "point.retire", point.id)
