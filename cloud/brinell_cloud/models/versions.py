"""Versions of a model, and which of them runs where."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, select

from brinell.models.bundle import Bundle
from brinell.models.runtime import Model, load_model
from brinell.storage import write_atomically
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database, Row, insert_once, next_revision, one, page, rows
from brinell_cloud.store.tables import gateways, models, pins, versions


@contextmanager
def changing(service: Service) -> Iterator[Connection]:
    """A transaction that gateways will follow. Only one runs at a time."""
    with service.db.write() as connection:
        next_revision(connection)
        yield connection
    service.registry.sync()


def add(service: Service, connection: Connection, model: str, bundle: Bundle, actor: str, **provenance: Any) -> int:
    """Store a bundle under the next number, which is never used again."""
    insert_once(connection, models, name=model, newest=0)
    version = connection.execute(
        models.update().filter_by(name=model).values(newest=models.c.newest + 1).returning(models.c.newest)
    ).scalar_one()
    content = replace(bundle, card=bundle.card.model_copy(update={"name": model, "version": version})).pack()
    card = Bundle.unpack(content).card
    write_atomically(service.registry.bundle_path(card.digest), content)
    connection.execute(
        versions.insert().values(
            model=model,
            version=version,
            digest=card.digest,
            created=time.time(),
            created_by=actor,
            card=card.summary(),
            **provenance,
        )
    )
    audit.record(connection, actor, "model.add", model, version=version)
    return version


def upload(service: Service, model: str, content: bytes, actor: str) -> Row:
    """A bundle trained elsewhere. It becomes active only if it is the model's first."""
    bundle = Bundle.unpack(content)
    Model(bundle).warm_up()
    with changing(service) as connection:
        version = add(service, connection, model, bundle, actor)
        if version == 1:
            set_active(connection, model, version, actor)
    return get(service.db, model, version)


def set_active(connection: Connection, model: str, version: int, actor: str) -> None:
    """Pins to that version have done their job."""
    one(connection, versions, "model version", model=model, version=version)
    if (before := one(connection, models, "model", name=model)["active"]) != version:
        connection.execute(versions.update().filter_by(model=model, version=version).values(replaced=before))
        connection.execute(models.update().filter_by(name=model).values(active=version))
        audit.record(connection, actor, "model.activate", model, version=version, before=before)
    connection.execute(pins.delete().filter_by(model=model, version=version))


def activate(service: Service, model: str, version: int, actor: str) -> Row:
    with changing(service) as connection:
        set_active(connection, model, version, actor)
    return describe(service.db, model)


def roll_back(service: Service, model: str, actor: str) -> Row:
    """To the version that the active one replaced. Doing it again goes further back."""
    with changing(service) as connection:
        active = one(connection, models, "model", name=model)["active"]
        if not (earlier := connection.scalar(select(versions.c.replaced).filter_by(model=model, version=active))):
            raise ConflictError(f"model {model} has no earlier active version to go back to")
        connection.execute(versions.update().filter_by(model=model, version=active).values(replaced=None))
        connection.execute(models.update().filter_by(name=model).values(active=earlier))
        connection.execute(pins.delete().filter_by(model=model, version=active))
        audit.record(connection, actor, "model.roll_back", model, version=earlier, before=active)
    return describe(service.db, model)


def pin(service: Service, model: str, gateway: str, version: int | None, actor: str) -> Row:
    """Make one gateway run ``version`` whatever is active; None lets it follow again."""
    with changing(service) as connection:
        one(connection, gateways, "gateway", id=gateway)
        one(connection, models, "model", name=model)
        connection.execute(pins.delete().filter_by(model=model, gateway=gateway))
        if version:
            one(connection, versions, "model version", model=model, version=version)
            connection.execute(pins.insert().values(model=model, gateway=gateway, version=version))
        audit.record(connection, actor, "model.pin", model, gateway=gateway, version=version)
    return describe(service.db, model)


def listed(db: Database, limit: int, offset: int) -> Row:
    with db.read() as connection:
        found = page(connection, select(models).order_by(models.c.name), limit, offset)
        return found | {"items": [_with_pins(connection, row) for row in found["items"]]}


def describe(db: Database, model: str) -> Row:
    with db.read() as connection:
        return _with_pins(connection, one(connection, models, "model", name=model))


def history(db: Database, model: str, limit: int, offset: int) -> Row:
    """Newest first."""
    with db.read() as connection:
        active = one(connection, models, "model", name=model)["active"]
        found = page(
            connection, select(versions).filter_by(model=model).order_by(versions.c.version.desc()), limit, offset
        )
    return found | {"items": [_flat(row, active) for row in found["items"]]}


def get(db: Database, model: str, version: int) -> Row:
    with db.read() as connection:
        row = one(connection, versions, "model version", model=model, version=version)
        return _flat(row, one(connection, models, "model", name=model)["active"])


@lru_cache(maxsize=16)
def loaded(service: Service, digest: str) -> Model:
    return load_model(service.registry.bundle_path(digest))


def _with_pins(connection: Connection, model: Row) -> Row:
    return model | {
        "pins": {
            row["gateway"]: row["version"] for row in rows(connection, select(pins).filter_by(model=model["name"]))
        }
    }


def _flat(row: Row, active: int | None) -> Row:
    return row.pop("card") | row | {"active": row["version"] == active}
