"""Gateways: adding one, giving it points, and how each last reported."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from brinell.messages.uplink import MAX_POINTS
from brinell_cloud.access import tokens
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant.desired import touch
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, count, is_set, one, page
from brinell_cloud.store.tables import FormerGateway, Gateway, Point

_CONFIG = """gateway = "{gateway}"

[mqtt]
host = "127.0.0.1"
port = 1883

[cloud]
url = {url}
token = "{token}"

# Optional: a point's first settings. From then on, change them in the console.
# [points.pump-1-de]
# rpm = 1480
# bearing = "6205"
# machine_class = "medium_rigid"
"""


@dataclass(frozen=True)
class Enrolled:
    id: str
    token: str
    config: str


def add(service: Service, gateway: str, url: str, actor: str) -> Enrolled:
    """With the id of a retired gateway, that one comes back."""
    with service.db.change() as session:
        if is_in_service(session, gateway):
            raise ConflictError(f"there already is a gateway {gateway}; issue it a new token instead")
        return enrol(session, gateway, url, actor)


def enrol(session: Session, gateway: str, url: str, actor: str) -> Enrolled:
    token = tokens.add(session, gateway, "gateway", gateway, actor).secret
    return Enrolled(gateway, token, config(gateway, token, url))


def config(gateway: str, token: str, url: str) -> str:
    return _CONFIG.format(gateway=gateway, url=json.dumps(url), token=token)


def is_in_service(session: Session, gateway: str) -> bool:
    return bool(session.scalar(select(Gateway.id).filter_by(id=gateway, retired=None)))


def hand_over(session: Session, points: Sequence[Point], gateway: str | None) -> None:
    """With no ``gateway`` they are free for the first that hears them, be that the one they have."""
    if gateway and one(session, Gateway, gateway).retired:
        raise ConflictError(f"gateway {gateway} is retired")
    if moved := [point for point in points if gateway and gateway != point.gateway]:
        is_back = FormerGateway.point.in_([point.id for point in moved])
        session.execute(delete(FormerGateway).where(is_back, FormerGateway.gateway == gateway))
        session.add_all(FormerGateway(point=point.id, gateway=point.gateway) for point in moved if point.gateway)
    touch(session, gateway, *(point.gateway for point in points))
    for point in points:
        point.gateway = gateway
    if moved and count(session, select(Point).filter_by(gateway=gateway, retired=None)) > MAX_POINTS:
        raise ConflictError(f"gateway {gateway} would have over {MAX_POINTS:,} points")


def listed(db: Database, limit: int, offset: int, *, retired: bool = False) -> Page[Gateway]:
    with db.read() as session:
        return page(
            session, select(Gateway).where(*is_set(Gateway.retired, retired)).order_by(Gateway.id), limit, offset
        )


def names(db: Database) -> Sequence[str]:
    with db.read() as session:
        return session.scalars(select(Gateway.id).filter_by(retired=None).order_by(Gateway.id)).all()


def get(db: Database, gateway: str) -> Gateway:
    with db.read() as session:
        return one(session, Gateway, gateway)
