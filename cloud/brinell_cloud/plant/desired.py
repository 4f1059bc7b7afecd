"""What each gateway is asked to do, and the revision by which it knows that this has changed."""

import secrets
from collections import defaultdict
from contextlib import suppress

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from brinell.fields import derived_number
from brinell.messages.desired import PROTOCOL, DesiredPoint, DesiredState, Release
from brinell.monitor import alarms
from brinell_cloud.service import Service
from brinell_cloud.store.database import NEW_ORDERS
from brinell_cloud.store.queries import matching, one
from brinell_cloud.store.registry import Rollout
from brinell_cloud.store.tables import Alarm, FormerGateway, Gateway, Point


def touch(session: Session, *gateways: str | None) -> None:
    """Whatever changes a point's orders must call this, for the gateways that it concerns."""
    if named := set(filter(None, gateways)):
        session.execute(update(Gateway).where(Gateway.id.in_(named)).values(revision=secrets.randbits(63)))
        session.info[NEW_ORDERS] = True


def revisions(service: Service, gateway: str | None = None) -> dict[str, int]:
    """Of all gateways, or of one."""
    rollout = service.registry.rollout()
    with service.db.read() as session:
        found = session.execute(select(Gateway.id, Gateway.revision).where(*matching(Gateway, id=gateway)))
        return {name: _revision(name, own, rollout) for name, own in found}


def note_following(service: Service, gateway: str, revision: int) -> None:
    """A gateway that asks what follows the present revision has taken that up."""
    with service.db.read() as session:
        row = one(session, Gateway, gateway)
    if not row.is_up_to_date and _revision(gateway, row.revision, service.registry.rollout()) == revision:
        with suppress(OperationalError), service.db.report() as session:  # A full disk must not end its polls.
            session.execute(update(Gateway).filter_by(id=gateway).values(followed=row.revision))


def desired_state(service: Service, gateway: str, protocol: int) -> DesiredState:
    rollout = service.registry.rollout()
    with service.db.read() as session:
        revision = _revision(gateway, one(session, Gateway, gateway).revision, rollout)
        own = session.scalars(select(Point).filter_by(gateway=gateway)).all()
        known = _live_alarms(session, gateway)
        moved = session.scalars(select(FormerGateway.point).filter_by(gateway=gateway))
        released: dict[str, Release] = dict.fromkeys(moved, "moved")
    released |= {point.id: "retired" for point in own if point.retired}
    # A gateway that cannot be told to ignore a point had better keep that point's settings.
    listed = [point for point in own if point.nameplate and (not point.retired or protocol < PROTOCOL)]
    return DesiredState(
        protocol=PROTOCOL,
        revision=revision,
        points={point.id: _orders(point, known[point.id]) for point in listed},
        released=released,
        models=rollout.for_gateway(gateway),
    )


def _revision(gateway: str, own: int, rollout: Rollout) -> int:
    models = sorted((name, model.digest) for name, model in rollout.for_gateway(gateway).items())
    return derived_number(own, models)


def _live_alarms(session: Session, gateway: str) -> defaultdict[str | None, list[alarms.Alarm]]:
    query = select(Alarm).join(Point).where(Point.gateway == gateway, Alarm.ended.is_(None), Alarm.kind != "silence")
    known = defaultdict(list)
    for row in session.scalars(query.order_by(Alarm.id)):
        known[row.point].append(row.as_told)
    return known


def _orders(point: Point, known: list[alarms.Alarm]) -> DesiredPoint:
    return DesiredPoint(
        settings=point.settings,
        machine_id=point.machine_id,
        description=point.place.machine,
        specimen=point.specimen,
        accepted=point.accepted,
        captures=point.captures,
        alarms=known,
    )
