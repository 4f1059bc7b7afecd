"""Points: their settings, which the cloud owns, and their present state."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Select, case, func, select, update
from sqlalchemy.orm import Session, selectinload, undefer

from brinell.diagnosis.schema import WORST_FIRST, Diagnosis
from brinell.errors import validated
from brinell.fields import Id, Name
from brinell.findings import LEVELS, highest
from brinell.machine.nameplate import Nameplate
from brinell.messages.desired import PointSettings
from brinell.monitor.life import Specimen
from brinell.monitor.troubles import relative_size, troubles
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import alarm_life, machines
from brinell_cloud.plant.desired import touch
from brinell_cloud.plant.gateways import hand_over
from brinell_cloud.plant.search import narrowed
from brinell_cloud.store.database import Database
from brinell_cloud.store.edits import Seen, Values, difference, require_unchanged
from brinell_cloud.store.queries import Page, insert_once, is_set, matching, one, page
from brinell_cloud.store.tables import Alarm, Machine, Point

# A sensor that has gone quiet may be hiding anything, so it comes right after what is known to be wrong.
_KNOWN_WRONG = WORST_FIRST.index("bad_signal")
STATES = (*WORST_FIRST[:_KNOWN_WRONG], "silent", *WORST_FIRST[_KNOWN_WRONG:])
# Each repair is later than the one before, whatever the clock does.
_MOMENT = 0.001
# A phrase cannot run from the point's words into its machine's.
_WORDS = Point.words + "|" + func.coalesce(Machine.words, "")
_REPAIRED = Diagnosis(state="inconclusive", reasons=["No recording has come since the repair."])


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
    was: Seen = Field({})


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
        func.coalesce(Point.size, 0).desc(),
        func.coalesce(case((_is_heard(now), Point.last_zone)), "").desc(),
        Point.id,
    )
    with db.read() as session:
        query = _chosen(session, choice, now).options(selectinload(Point.open_alarms))
        return page(session, query.order_by(*order), limit, offset)


def found_by(session: Session, search: str) -> Select:
    """A query for their ids."""
    return _chosen(session, Choice(search=search), time.time()).with_only_columns(Point.id).correlate(None)


def of_a_machine(db: Database, machine: str, limit: int) -> Sequence[Point]:
    """The retired ones too, which come last."""
    query = select(Point).filter_by(machine_id=machine).order_by(Point.retired.is_not(None), Point.id)
    with db.read() as session:
        return session.scalars(query.limit(limit)).all()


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
        hand_over(session, [row], new.gateway or row.gateway)
        audit.record(session, actor, "point.create", point)
    return get(db, point)


def change(db: Database, point: str, changes: PointChanges, actor: str) -> Point:
    given = changes.model_dump(mode="json", exclude_unset=True)
    with db.change() as session:
        row = _in_service(session, point)
        before = _values(row)
        require_unchanged({**before, "machine_id": row.machine_id}, changes.was, given)
        own = {name: value for name, value in given.items() if name in PointSettings.model_fields}
        if "machine_id" in given and not changes.machine_id:
            own.setdefault("machine", None)
        if own or changes.machine_id:
            _resettle(session, row, validated(PointSettings, **dict(row.settings) | own), changes.machine_id)
        hand_over(session, [row], changes.gateway if "gateway" in given else row.gateway)
        if changed := difference(before, _values(row)):
            audit.record(session, actor, "point.change", point, **changed)
    return get(db, point)


def request_waveform(db: Database, point: str, actor: str) -> Point:
    with db.change() as session:
        row = _in_service(session, point)
        row.captures, row.capture_asked = row.captures + 1, time.time()
        touch(session, row.gateway)
        audit.record(session, actor, "point.capture", point)
    return get(db, point)


def record_repair(db: Database, point: str, note: str, actor: str, *, repairs_so_far: int | None = None) -> Point:
    """The point is a new specimen from now on, and its gateway learns a new baseline."""
    with db.change() as session:
        row, now = _in_service(session, point), time.time()
        if repairs_so_far not in (None, row.repairs):
            raise ConflictError("a repair has been recorded since you last saw this point; reload, and decide again")
        since = max(now, (row.repaired or 0) + _MOMENT)
        begin_specimen(session, row, Specimen(repairs=row.repairs + 1, since=since), now)
        if row.last_state:
            session.execute(update(Point), [as_last_heard(_REPAIRED) | {"id": point}])
        audit.record(session, actor, "point.repair", point, note=note)
    return get(db, point)


@dataclass(frozen=True)
class Repair:
    time: float
    actor: str | None
    note: str


def repairs(db: Database, point: Point) -> list[Repair]:
    """Oldest first. One that a gateway brought back after a restore has only its time."""
    entries = audit.about(db, point.id, "point.repair")
    found = [Repair(entry.time, entry.actor, (entry.detail or {}).get("note", "")) for entry in entries]
    is_unrecorded = point.repaired and len(found) < point.repairs and all(own.time < point.repaired for own in found)
    return [*found, Repair(point.repaired or 0, None, "")] if is_unrecorded else found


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


def as_last_heard(found: Diagnosis | None) -> dict[str, object]:
    """By the attributes of a point's row."""
    if not found:
        return dict.fromkeys(as_last_heard(_REPAIRED))
    own = troubles(found)
    level = highest(*(named.trouble.level for named in own)) if own else None
    return {
        "diagnosis": found,
        "last_state": found.state,
        "last_zone": found.iso_zone,
        "fault": found.fault,
        "level": found.level,
        "unchanged": found.is_unchanged,
        "own_level": level,
        "modes": " ".join(named.condition.fault for named in own if named.condition.fault),
        "size": max((relative_size(named.trouble) for named in own if named.trouble.level == level), default=0),
        "score": max(found.scores.values(), default=0) if own else 0,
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


def _values(point: Point) -> Values:
    return point.settings.model_dump(mode="json") | {"gateway": point.gateway}


def _in_service(session: Session, point: str) -> Point:
    row = one(session, Point, point)
    if row.retired:
        raise ConflictError(f"point {point} is retired; create it again to bring it back")
    return row


def _is_heard(now: float) -> ColumnElement[bool]:
    return (Point.silent_at >= now) & ~Point.is_offline


def _state(now: float) -> ColumnElement[str]:
    return case((_is_heard(now), Point.last_state), else_="silent")


def _chosen(session: Session, choice: Choice, now: float) -> Select:
    query = (
        select(Point)
        .outerjoin(Machine)
        .where(
            *is_set(Point.retired, choice.retired),
            *matching(Point, gateway=choice.gateway, machine_id=choice.machine_id),
            *matching(Machine, area=choice.area),
        )
    )
    query = narrowed(session, query, _WORDS, choice.search)
    return query.where(_state(now) == choice.state) if choice.state else query
