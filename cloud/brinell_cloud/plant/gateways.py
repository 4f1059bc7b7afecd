"""Gateways, as they last reported."""

import json
import time

from sqlalchemy import select

from brinell_cloud.access import tokens
from brinell_cloud.errors import ConflictError
from brinell_cloud.service import Service
from brinell_cloud.store.database import Row, one, page
from brinell_cloud.store.tables import gateways

# A gateway reports every few seconds.
_ONLINE_SECONDS = 30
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


def add(service: Service, gateway: str, url: str, actor: str) -> Row:
    """The answer holds the gateway's token, and an `edge.toml` with it."""
    with service.db.read() as connection:
        if connection.scalar(select(gateways.c.id).filter_by(id=gateway)):
            raise ConflictError(f"there already is a gateway {gateway}; issue it a new token instead")
    token = tokens.issue(service.db, gateway, "gateway", gateway, actor)["token"]
    address = json.dumps((service.settings.public_url or url).rstrip("/"))
    return {"id": gateway, "token": token, "config": _CONFIG.format(gateway=gateway, url=address, token=token)}


def listed(service: Service, limit: int, offset: int) -> Row:
    with service.db.read() as connection:
        found = page(connection, select(gateways).order_by(gateways.c.id), limit, offset)
    return found | {"items": list(map(_present, found["items"]))}


def get(service: Service, gateway: str) -> Row:
    with service.db.read() as connection:
        return _present(one(connection, gateways, "gateway", id=gateway))


def _present(row: Row) -> Row:
    return row | {"online": time.time() - (row["last_seen"] or 0) < _ONLINE_SECONDS}
