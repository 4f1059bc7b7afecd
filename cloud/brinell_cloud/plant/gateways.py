"""Gateways, as they last reported."""

import json
from dataclasses import dataclass

from sqlalchemy import select

from brinell_cloud.access import tokens
from brinell_cloud.errors import ConflictError
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, is_set, one, page
from brinell_cloud.store.tables import Gateway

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
    with service.db.read() as session:
        if session.scalar(select(Gateway.id).filter_by(id=gateway, retired=None)):
            raise ConflictError(f"there already is a gateway {gateway}; issue it a new token instead")
    token = tokens.issue(service.db, gateway, "gateway", gateway, actor).secret
    address = json.dumps((service.settings.public_url or url).rstrip("/"))
    return Enrolled(gateway, token, _CONFIG.format(gateway=gateway, url=address, token=token))


def listed(db: Database, limit: int, offset: int, *, retired: bool = False) -> Page[Gateway]:
    with db.read() as session:
        return page(
            session, select(Gateway).where(*is_set(Gateway.retired, retired)).order_by(Gateway.id), limit, offset
        )


def get(db: Database, gateway: str) -> Gateway:
    with db.read() as session:
        return one(session, Gateway, gateway)
