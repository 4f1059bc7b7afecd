"""Machines, and the areas that they stand in. An area is there for as long as a machine names it."""

from dataclasses import dataclass
from typing import Annotated
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, StringConstraints
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.fields import Text
from brinell.machine import train
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant.desired import touch
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, count, insert_once, is_set, matching, one, page
from brinell_cloud.store.tables import Area, Criticality, Machine, Point

MachineName = Annotated[Text, StringConstraints(min_length=1)]
_USUAL: Criticality = "medium"


class MachineChanges(BaseModel):
    """Only the fields that are sent change. A description is replaced whole."""

    model_config = ConfigDict(extra="forbid")

    name: MachineName = "unchanged"
    area: Text | None = None
    criticality: Criticality = _USUAL
    description: train.Machine = train.Machine()


class NewMachine(MachineChanges):
    name: MachineName


@dataclass(frozen=True)
class AreaCount:
    name: str
    machines: int


def listed(
    db: Database, limit: int, offset: int, *, area: str | None = None, search: str | None = None, retired: bool = False
) -> Page[Machine]:
    words = (Machine.words.contains(word, autoescape=True) for word in (search or "").casefold().split())
    query = select(Machine).where(*is_set(Machine.retired, retired), *matching(Machine, area=area), *words)
    with db.read() as session:
        return page(session, query.order_by(func.coalesce(Machine.area, ""), Machine.name, Machine.id), limit, offset)


def areas(db: Database, limit: int, offset: int) -> Page[AreaCount]:
    query = select(Area.name, func.count()).join(Machine).where(Machine.retired.is_(None)).group_by(Area.name)
    with db.read() as session:
        found = session.execute(query.order_by(Area.name).limit(limit).offset(offset))
        return Page([AreaCount(*row) for row in found], count(session, select(query.subquery())))


def get(db: Database, machine: str) -> Machine:
    with db.read() as session:
        return one(session, Machine, machine)


def create(db: Database, new: NewMachine, actor: str) -> Machine:
    row = Machine(id=uuid4().hex, criticality=new.criticality, description=new.description, retired=None)
    with db.change() as session:
        _address(session, row, new.name, new.area)
        session.add(row)
        audit.record(session, actor, "machine.create", row.id, name=new.name)
    return row


def change(db: Database, machine: str, changes: MachineChanges, actor: str) -> Machine:
    given = changes.model_fields_set
    with db.change() as session:
        row = in_service(session, machine)
        _address(
            session, row, changes.name if "name" in given else row.name, changes.area if "area" in given else row.area
        )
        if "criticality" in given:
            row.criticality = changes.criticality
        if "description" in given:
            row.description = changes.description
            _check_shafts(session, row)
        session.execute(delete(Area).where(Area.name.not_in(select(Machine.area).where(Machine.area.is_not(None)))))
        touch_its_gateways(session, row)
        audit.record(session, actor, "machine.change", machine, **changes.model_dump(mode="json", exclude_unset=True))
    return row


def named(session: Session, name: str, *, must_be_unique: bool) -> Machine:
    """The machine of that name, which is made if there is none. Failing a unique one, it is the one in no area."""
    found = session.scalars(select(Machine).filter_by(name=name, retired=None)).all()
    if len(found) == 1:
        return found[0]
    if found and must_be_unique:
        raise ConflictError(f"{len(found)} machines are named {name}; give the point its machine_id")
    address = _address_of(name, None)
    blank = {"criticality": _USUAL, "description": train.Machine()}
    insert_once(session, Machine, id=uuid4().hex, name=name, address=address, words=name.casefold(), **blank)
    return session.scalars(select(Machine).filter_by(address=address)).one()


def in_service(session: Session, machine: str) -> Machine:
    row = one(session, Machine, machine)
    if row.retired:
        raise ConflictError(f"machine {row.name} is retired")
    return row


def points_of(session: Session, machine: Machine) -> list[Point]:
    return list(session.scalars(select(Point).filter_by(machine_id=machine.id, retired=None)))


def touch_its_gateways(session: Session, machine: Machine) -> None:
    touch(session, *(point.gateway for point in points_of(session, machine)))


def drop_if_unused(session: Session, machine: Machine) -> None:
    """One that was only ever a name in a point's settings, such as a misspelt one."""
    is_blank = (machine.area, machine.criticality, machine.description) == (None, _USUAL, train.Machine())
    if is_blank and not count(session, select(Point).filter_by(machine_id=machine.id)):
        session.delete(machine)


def _address(session: Session, machine: Machine, name: str, area: str | None) -> None:
    address = _address_of(name, area)
    if session.scalar(select(Machine.id).where(Machine.address == address, Machine.id != machine.id)):
        raise ConflictError(f"there already is a machine {name}" + (f" in {area}" if area else ""))
    if area:
        insert_once(session, Area, name=area)
    machine.name, machine.area, machine.address, machine.words = name, area or None, address, name.casefold()


def _address_of(name: str, area: str | None) -> str:
    return f"{area or ''}\n{name}"


def _check_shafts(session: Session, machine: Machine) -> None:
    for point in points_of(session, machine):
        try:
            if point.place.nameplate.shaft:
                point.place.require_shaft("shaft")
        except InputError as error:
            raise ConflictError(f"point {point.id} would lose its shaft: {error}") from error
