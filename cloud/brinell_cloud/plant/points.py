"""Points: their settings, which the cloud owns, and their present state."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, Select, case, delete, func, select
from sqlalchemy.orm import Session, selectinload, undefer

from brinell.diagnosis.schema import WORST_FIRST, Diagnosis
from brinell.errors import validated
from brinell.fields import Id, Name
from brinell.findings import LEVELS
from brinell.machine.nameplate import Nameplate
from brinell.messages.desired import PointSettings
from brinell.monitor.life import Specimen
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import alarm_life, machines
from brinell_cloud.plant.desired import touch
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, is_set, matching, one, page
from brinell_cloud.store.tables import Alarm, FormerGateway, Gateway, Machine, Point

# A sensor that has gone quiet may be hiding anything, so it comes right after what is known to be wrong.
_KNOWN_WRONG = WORST_FIRST.index("bad_signal")
STATES = (*WORST_FIRST[:_KNOWN_WRONG], "silent", *WORST_FIRST[_KNOWN_WRONG:])
# Each repair is later than the one before, whatever the clock does.
_MOMENT = 0.001


class NewPoint(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Name
    gateway: Name | None = None
    """With none, the first gateway to hear the point takes it."""
    machine_id: Id | None = None
    """For a machine whose name is not unique. It outranks the name in `settings`."""
    settings: PointSettings = PointSettings()


class PointChanges(PointSettings):
    """Only the fields that are sent change."""

    gateway: Name | None = None
    machine_id: Id | None = None
    """For a machine whose name is not unique. It outranks `machine`."""


@dataclass(frozen=True)
class Choice:
    gateway: str | None = None
    machine_id: str | None = None
    area: str | None = None
    state: str | None = None
    search: str | None = None
    """Words that are all in the point's id, its name or its machine's."""
    retired: bool = False


def listed(db: Database, limit: int, offset: int, choice: Choice) -> Page[Point]:
    """Worst first, and without their diagnoses."""
    now = time.time()
    urgency = case({level: rank for rank, level in enumerate(LEVELS, 1)}, value=Alarm.level)
    alarmed = select(func.max(urgency)).where(Alarm.point == Point.id, Alarm.ended.is_(None), Alarm.closed.is_(None))
    alarmed = alarmed.where(Alarm.shelved_until.is_(None))
    order = (
        func.coalesce(alarmed.scalar_subquery(), 0).desc(),
        case({state: rank for rank, state in enumerate(STATES)}, value=_state(now)),
        func.coalesce(case((Point.silent_at >= now, Point.last_zone)), "").desc(),
        Point.id,
    )
    with db.read() as session:
        query = _chosen(select(Point), choice, now).options(selectinload(Point.open_alarms))
        return page(session, query.order_by(*order), limit, offset)


def tally(db: Database, choice: Choice) -> dict[str, int]:
    """How many are in each state."""
    now = time.time()
    states = _chosen(select(_state(now).label("present")).select_from(Point), choice, now).subquery()
    with db.read() as session:
        return dict(session.execute(select(states.c.present, func.count()).group_by("present")).all())


def by_id(db: Database, ids: Iterable[str | None]) -> dict[str, Point]:
    with db.read() as session:
        return {point.id: point for point in session.scalars(select(Point).where(Point.id.in_(set(ids))))}


def get(db: Database, point: str) -> Point:
    with db.read() as session:
        return one(session, Point, point, options=[undefer(Point.diagnosis), selectinload(Point.open_alarms)])


def create(db: Database, new: NewPoint, actor: str) -> Point:
    """A retired point comes back, with the settings and the gateway that it had unless others are given."""
    point = new.id
    with db.change() as session:
        is_new = insert_once(session, Point, id=point)
        row = one(session, Point, point)
        if not is_new and not row.retired:
            raise ConflictError(f"there already is a point {point}")
        row.retired = row.silent_at = None
        is_as_before = not is_new and "settings" not in new.model_fields_set
        _resettle(session, row, row.settings if is_as_before else new.settings, new.machine_id)
        _hand_over(session, row, new.gateway or row.gateway)
        audit.record(session, actor, "point.create", point)
    return get(db, point)


def change(db: Database, point: str, changes: PointChanges, actor: str) -> Point:
    given = changes.model_dump(mode="json", exclude_unset=True)
    with db.change() as session:
        row = _in_service(session, point)
        own = {name: value for name, value in given.items() if name in PointSettings.model_fields}
        if "machine_id" in given and not changes.machine_id:
            own.setdefault("machine", None)
        if own or changes.machine_id:
            _resettle(session, row, validated(PointSettings, **dict(row.settings) | own), changes.machine_id)
        _hand_over(session, row, changes.gateway if "gateway" in given else row.gateway)
        audit.record(session, actor, "point.change", point, **given)
    return get(db, point)


def request_waveform(db: Database, point: str) -> Point:
    with db.change() as session:
        row = _in_service(session, point)
        row.captures += 1
        touch(session, row.gateway)
    return get(db, point)


def record_repair(db: Database, point: str, note: str, actor: str) -> Point:
    """The point is a new specimen from now on, and its gateway learns a new baseline."""
    with db.change() as session:
        row, now = _in_service(session, point), time.time()
        since = max(now, (row.repaired or 0) + _MOMENT)
        begin_specimen(session, row, Specimen(repairs=row.repairs + 1, since=since), now)
        audit.record(session, actor, "point.repair", point, note=note)
    return get(db, point)


def accept_state(db: Database, point: str, note: str, actor: str) -> Point:
    """The point learns its present state as normal. Alarms that do not rest on the baseline stay."""
    with db.change() as session:
        row, now = _in_service(session, point), time.time()
        row.accepted = max(now, (row.accepted or 0) + _MOMENT)
        for alarm in alarm_life.live(session, Alarm.point == point, Alarm.closed.is_(None)):
            if alarm.condition.is_against_the_baseline:  # Whoever follows the point ends it, once it has heard.
                alarm.closed, alarm.closed_by, alarm.shelved_until = now, actor, None
        touch(session, row.gateway)
        audit.record(session, actor, "point.accept", point, note=note)
    return get(db, point)


def withdraw_acceptance(db: Database, point: str, actor: str) -> Point:
    """The point goes back to the baseline that it had before any state was accepted."""
    with db.change() as session:
        row = _in_service(session, point)
        if row.accepted:
            row.accepted = None
            for alarm in alarm_life.live(session, Alarm.point == point, Alarm.closed.is_not(None)):
                if alarm.condition.is_against_the_baseline:
                    alarm_life.end(alarm, time.time())
            touch(session, row.gateway)
            audit.record(session, actor, "point.withdraw_acceptance", point)
    return get(db, point)


def begin_specimen(session: Session, point: Point, specimen: Specimen, now: float) -> None:
    point.repairs, point.repaired, point.accepted = specimen.repairs, specimen.since, None
    for alarm in alarm_life.live(session, Alarm.point == point.id, Alarm.kind != "silence"):
        alarm_life.end(alarm, now)
    touch(session, point.gateway)


def as_last_heard(found: Diagnosis) -> dict[str, object]:
    """By the attributes of a point's row."""
    return {
        "diagnosis": found,
        "last_state": found.state,
        "last_zone": found.iso_zone,
        "fault": found.fault,
        "level": found.level,
        "unchanged": found.is_unchanged,
    }


def settle(point: Point, settings: PointSettings, machine: Machine | None) -> None:
    point.nameplate = Nameplate(**{name: getattr(settings, name) for name in Nameplate.model_fields})
    point.name, point.model, point.machine = settings.name, settings.model, machine
    point.words = f"{point.id} {settings.name or ''}".casefold()


def _resettle(session: Session, point: Point, settings: PointSettings, machine_id: str | None) -> None:
    before, machine = point.machine, None
    if machine_id:
        machine = machines.in_service(session, machine_id)
    elif before and not before.retired and before.name == settings.machine:
        machine = before
    elif settings.machine:
        machine = machines.named(session, settings.machine, must_be_unique=True)
    settle(point, settings, machine)
    if settings.shaft:
        point.place.require_shaft("shaft")
    if before and before is not machine:
        machines.drop_if_unused(session, before)


def _hand_over(session: Session, point: Point, gateway: str | None) -> None:
    """With no ``gateway`` it is free for the first that hears it, be that the one it has."""
    if gateway and one(session, Gateway, gateway).retired:
        raise ConflictError(f"gateway {gateway} is retired")
    if gateway and gateway != point.gateway:
        session.execute(delete(FormerGateway).filter_by(point=point.id, gateway=gateway))
        if point.gateway:
            session.add(FormerGateway(point=point.id, gateway=point.gateway))
    touch(session, point.gateway, gateway)
    point.gateway = gateway


def _in_service(session: Session, point: str) -> Point:
    row = one(session, Point, point)
    if row.retired:
        raise ConflictError(f"point {point} is retired; create it again to bring it back")
    return row


def _state(now: float) -> ColumnElement[str]:
    return case((Point.silent_at >= now, Point.last_state), else_="silent")


def _chosen(query: Select, choice: Choice, now: float) -> Select:
    words = Point.words + " " + func.coalesce(Machine.words, "")
    return query.outerjoin(Machine).where(
        *is_set(Point.retired, choice.retired),
        *matching(Point, gateway=choice.gateway, machine_id=choice.machine_id),
        *matching(Machine, area=choice.area),
        *([_state(now) == choice.state] if choice.state else []),
        *(words.contains(word, autoescape=True) for word in (choice.search or "").casefold().split()),
    )
