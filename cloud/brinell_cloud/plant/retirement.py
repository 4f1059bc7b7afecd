"""Taking points, machines and gateways out of service. They leave the lists and raise nothing; their history stays."""

import time

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from brinell_cloud.access import audit, tokens
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import alarm_life, gateways, machines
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
        _retire_gateway(session, one(session, Gateway, gateway), actor)
    service.registry.sync()


def replace_gateway(service: Service, old: str, new: str, url: str, actor: str) -> gateways.Enrolled:
    """The new one takes its points and its pins, and gets a token even if it is in service already."""
    with service.db.change() as session:
        row = one(session, Gateway, old)
        if row.retired or old == new:
            raise ConflictError(f"gateway {old} is retired" if row.retired else "id: give the new gateway another")
        if row.online and row.status and row.status.backlog:
            raise ConflictError(f"gateway {old} still has {row.status.backlog} item(s) to deliver; let it finish first")
        enrolled = gateways.enrol(session, new, url, actor)
        own = session.scalars(select(Point).filter_by(gateway=old)).all()
        gateways.hand_over(session, own, new)
        pinned_there = select(Pin.model).filter_by(gateway=new)
        session.execute(update(Pin).where(Pin.gateway == old, Pin.model.not_in(pinned_there)).values(gateway=new))
        audit.record(session, actor, "gateway.replace", old, by=new, points=len(own))
        _retire_gateway(session, row, actor)
    service.registry.sync()
    return enrolled


def _retire_gateway(session: Session, gateway: Gateway, actor: str) -> None:
    if gateway.retired:
        return
    gateway.retired = now = time.time()
    tokens.revoke_all(session, Token.gateway == gateway.id)
    session.execute(update(Point).filter_by(gateway=gateway.id).values(gateway=None))
    session.execute(delete(Pin).filter_by(gateway=gateway.id))
    for alarm in alarm_life.live(session, Alarm.gateway == gateway.id, Alarm.kind == "offline"):
        alarm_life.dismiss(alarm, now, actor)
    touch(session, gateway.id)
    audit.record(session, actor, "gateway.retire", gateway.id)


def _retire_point(session: Session, point: Point, actor: str) -> None:
    if point.retired:
        return
    point.retired = now = time.time()
    unfinished = Alarm.ended.is_(None) | Alarm.closed.is_(None)
    for alarm in session.scalars(select(Alarm).where(Alarm.point == point.id, unfinished)):
        alarm_life.dismiss(alarm, now, actor)
    touch(session, point.gateway)
    audit.record(session, actor, "point.retire", point.id)
