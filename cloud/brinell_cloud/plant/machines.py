"""Machines, and the areas that they stand in. An area is there for as long as a machine names it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import Row, delete, func, select
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.fields import Text
from brinell.machine import train
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant.desired import touch
from brinell_cloud.plant.search import narrowed
from brinell_cloud.store.database import Database
from brinell_cloud.store.edits import Seen, Values, difference, require_unchanged
from brinell_cloud.store.queries import Page, count, insert_once, is_set, matching, one, page
from brinell_cloud.store.tables import Area, Criticality, Machine, Point

MachineName = Annotated[Text, StringConstraints(min_length=1)]
_USUAL: Criticality = "medium"


class NewMachine(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: MachineName
    area: Text | None = None
    criticality: Criticality = _USUAL
    description: train.Machine = train.Machine()


class MachineChanges(NewMachine):
    """Only the fields that are sent change. A description is replaced whole."""

    name: MachineName = "unchanged"
    renamed_shafts: dict[train.ShaftName, train.ShaftName] = Field({}, max_length=train.MAX_SHAFTS)
    """New names by the old ones, so that the points follow their shafts."""
    was: Seen = {}


@dataclass(frozen=True)
class AreaCount:
    name: str
    machines: int


def listed(
    db: Database, limit: int, offset: int, *, area: str | None = None, search: str | None = None, retired: bool = False
) -> Page[Machine]:
    query = select(Machine).where(*is_set(Machine.retired, retired), *matching(Machine, area=area))
    with db.read() as session:
        query = narrowed(session, query, Machine.words, search)
        return page(session, query.order_by(func.coalesce(Machine.area, ""), Machine.name, Machine.id), limit, offset)


def areas(db: Database, limit: int, offset: int) -> Page[AreaCount]:
    query = select(Area.name, func.count()).join(Machine).where(Machine.retired.is_(None)).group_by(Area.name)
    with db.read() as session:
        found = session.execute(query.order_by(Area.name).limit(limit).offset(offset))
        return Page([AreaCount(*row) for row in found], count(session, select(query.subquery())))


def names(db: Database) -> Sequence[Row[str, str, str | None]]:
    """The id, name and area of each one in service."""
    query = select(Machine.id, Machine.name, Machine.area).filter_by(retired=None)
    with db.read() as session:
        return session.connection().execute(query.order_by(Machine.words, Machine.area)).all()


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
        before = values_of(row)
        require_unchanged(before, changes.was, changes.model_dump(mode="json", include=given))
        _address(
            session, row, changes.name if "name" in given else row.name, changes.area if "area" in given else row.area
        )
        if "criticality" in given:
            row.criticality = changes.criticality
        if "description" in given:
            row.description = changes.description
            for point in points_of(session, row):
                if renamed := changes.renamed_shafts.get(point.settings.shaft or ""):
                    point.nameplate = point.place.with_nameplate(shaft=renamed).nameplate
                require_its_shaft(point)
        drop_empty_areas(session)
        if changed := difference(before, values_of(row)):
            touch_its_gateways(session, row)
            audit.record(session, actor, "machine.change", machine, **changed)
    return row


def values_of(machine: Machine) -> Values:
    own = {"name": machine.name, "area": machine.area, "criticality": machine.criticality}
    return own | {"description": machine.description.model_dump(mode="json")}


def blank(name: str) -> Machine:
    return Machine(id=uuid4().hex, name=name, criticality=_USUAL, description=train.Machine())


def spelling(name: str) -> str:
    """The same for all ways to write one name."""
    return " ".join(name.casefold().split())


def drop_empty_areas(session: Session) -> None:
    session.execute(delete(Area).where(Area.name.not_in(select(Machine.area).where(Machine.area.is_not(None)))))


def named(session: Session, name: str, *, must_be_unique: bool) -> Machine:
    """The machine of that name, which is made if there is none. Failing a unique one, it is the one in no area."""
    found = session.scalars(select(Machine).filter_by(name=name, retired=None)).all()
    if len(found) == 1:
        return found[0]
    if found and must_be_unique:
        raise ConflictError(f"{len(found)} machines are named {name}; give the point its machine_id")
    address = _address_of(name, None)
    unsaid = {"criticality": _USUAL, "description": train.Machine()}
    insert_once(session, Machine, id=uuid4().hex, name=name, address=address, words=name.casefold(), **unsaid)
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
    if area:  # As its other machines have it.
        in_use = session.scalars(select(Machine.area).where(Machine.id != machine.id).distinct())
        area = next((other for other in in_use if other and spelling(other) == spelling(area)), area)
        insert_once(session, Area, name=area)
    if session.scalar(select(Machine.id).where(Machine.address == _address_of(name, area), Machine.id != machine.id)):
        raise ConflictError(f"there already is a machine {name}" + (f" in {area}" if area else ""))
    set_address(machine, name, area)


def set_address(machine: Machine, name: str, area: str | None) -> None:
    machine.name, machine.area = name, area or None
    machine.address, machine.words = _address_of(name, area), name.casefold()


def _address_of(name: str, area: str | None) -> str:
    return f"{area or ''}\n{name}"


def require_its_shaft(point: Point) -> None:
    try:
        if point.place.nameplate.shaft:
            point.place.require_shaft("shaft")
    except InputError as error:
        raise ConflictError(f"point {point.id} would lose its shaft: {error}") from error
