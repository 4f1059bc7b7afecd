"""Versions of a model, and which of them runs where."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from pydantic import BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from brinell.models import runtime
from brinell.models.bundle import Bundle
from brinell.storage import write_atomically
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError, NotFoundError
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.documents import Card, Comparison, VersionSettings
from brinell_cloud.store.queries import Page, insert_once, one, page
from brinell_cloud.store.tables import Gateway, Model, Pin, Version


class ModelState(BaseModel):
    name: str
    active: int | None
    newest: int
    pins: dict[str, int]


class VersionState(Card):
    model: str
    version: int
    active: bool
    replaced: int | None
    digest: str
    created: float
    created_by: str
    job: str | None
    settings: VersionSettings | None
    recordings: dict[str, str] | None
    comparison: Comparison | None


@contextmanager
def changing(service: Service) -> Iterator[Session]:
    """A transaction that gateways will follow."""
    with service.db.change() as session:
        yield session
    service.registry.sync()


def add(service: Service, session: Session, model: str, bundle: Bundle, actor: str) -> Version:
    """Store a bundle under the next number, which is never used again."""
    insert_once(session, Model, name=model, newest=0)
    line = one(session, Model, model)
    line.newest += 1
    content = replace(bundle, card=bundle.card.model_copy(update={"name": model, "version": line.newest})).pack()
    card = Bundle.unpack(content).card
    write_atomically(service.registry.bundle_path(card.digest), content)
    row = Version(model=model, version=line.newest, digest=card.digest, created=time.time(), created_by=actor)
    row.card = Card(**card.summary())
    session.add(row)
    audit.record(session, actor, "model.add", model, version=row.version)
    return row


def upload(service: Service, model: str, content: bytes, actor: str) -> int:
    """A bundle trained elsewhere; returns its number. It becomes active only if it is the model's first."""
    bundle = Bundle.unpack(content)
    runtime.Model(bundle).warm_up()
    with changing(service) as session:
        version = add(service, session, model, bundle, actor).version
        if version == 1:
            set_active(session, model, version, actor)
    return version


def active_version(session: Session, model: str) -> Version | None:
    return session.scalar(select(Version).join(Model).where(Model.name == model, Version.version == Model.active))


def standing_version(session: Session, model: str) -> Version | None:
    """The one whose settings a retraining keeps: the active one, or else the newest."""
    newest = select(Version).filter_by(model=model).order_by(Version.version.desc()).limit(1)
    return active_version(session, model) or session.scalar(newest)


def set_active(session: Session, model: str, version: int, actor: str) -> None:
    """Pins to that version have done their job."""
    row, line = one(session, Version, model, version), one(session, Model, model)
    if line.active != version:
        audit.record(session, actor, "model.activate", model, version=version, before=line.active)
        row.replaced, line.active = line.active, version
    session.execute(delete(Pin).filter_by(model=model, version=version))


def activate(service: Service, model: str, version: int, actor: str) -> ModelState:
    with changing(service) as session:
        set_active(session, model, version, actor)
    return describe(service.db, model)


def roll_back(service: Service, model: str, to: int | None, actor: str) -> ModelState:
    """To the version that the active one replaced. Without ``to``, doing it again goes further back."""
    with changing(service) as session:
        line, active = one(session, Model, model), active_version(session, model)
        if to is not None and to == line.active:
            return _with_pins(session, line)
        if not active or not active.replaced:
            raise ConflictError(f"model {model} has no earlier active version to go back to")
        if to not in (None, active.replaced):
            raise ConflictError(f"version {active.version} is active now, and it replaced {active.replaced}, not {to}")
        line.active, active.replaced = active.replaced, None
        session.execute(delete(Pin).filter_by(model=model, version=active.version))
        audit.record(session, actor, "model.roll_back", model, version=line.active, before=active.version)
    return describe(service.db, model)


def switch_off(service: Service, model: str, actor: str) -> ModelState:
    """Gateways drop it, pinned or not. Its versions stay, and activating one switches it on again."""
    with changing(service) as session:
        line = one(session, Model, model)
        audit.record(session, actor, "model.switch_off", model, before=line.active)
        line.active = None
        session.execute(delete(Pin).filter_by(model=model))
    return describe(service.db, model)


def pin(service: Service, model: str, gateway: str, version: int | None, actor: str) -> ModelState:
    """Make one gateway run ``version`` whatever is active; None lets it follow again."""
    with changing(service) as session:
        if one(session, Gateway, gateway).retired and version:
            raise ConflictError(f"gateway {gateway} is retired")
        one(session, Model, model)
        session.execute(delete(Pin).filter_by(model=model, gateway=gateway))
        if version:
            one(session, Version, model, version)
            session.add(Pin(model=model, gateway=gateway, version=version))
        audit.record(session, actor, "model.pin" if version else "model.unpin", model, gateway=gateway, version=version)
    return describe(service.db, model)


def listed(db: Database, limit: int, offset: int) -> Page[ModelState]:
    with db.read() as session:
        found = page(session, select(Model).order_by(Model.name), limit, offset)
        return Page([_with_pins(session, row) for row in found.items], found.total)


def describe(db: Database, model: str) -> ModelState:
    with db.read() as session:
        return _with_pins(session, one(session, Model, model))


def history(db: Database, model: str, limit: int, offset: int) -> Page[VersionState]:
    """Newest first."""
    with db.read() as session:
        active = one(session, Model, model).active
        found = page(session, select(Version).filter_by(model=model).order_by(Version.version.desc()), limit, offset)
    return Page([_flat(row, active) for row in found.items], found.total)


def get(db: Database, model: str, version: int) -> VersionState:
    with db.read() as session:
        return _flat(one(session, Version, model, version), one(session, Model, model).active)


@lru_cache(maxsize=16)
def loaded(service: Service, digest: str) -> runtime.Model:
    return runtime.load_model(service.registry.bundle_path(digest))


def _with_pins(session: Session, model: Model) -> ModelState:
    pins = {pin.gateway: pin.version for pin in session.scalars(select(Pin).filter_by(model=model.name))}
    return ModelState(name=model.name, active=model.active, newest=model.newest, pins=pins)


def _flat(row: Version, active: int | None) -> VersionState:
    own = {
        name: getattr(row, name) for name in VersionState.model_fields.keys() - Card.model_fields.keys() - {"active"}
    }
    return VersionState(**dict(row.card), **own, active=row.version == active)


def chosen(service: Service, asked: str | None, usual: str | None) -> runtime.Model | None:
    """The active version of the model that is ``asked`` for, or else of the ``usual`` one if it has any."""
    if asked == "none":
        return None
    active = service.registry.rollout().active.get(asked or usual or "")
    if asked and not active:
        raise NotFoundError(f"there is no model {asked} with an active version")
    return loaded(service, active.digest) if active else None
