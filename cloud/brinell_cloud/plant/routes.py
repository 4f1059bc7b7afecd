"""Points with no gateway, which live on dated uploads. The cloud takes each through the step that a gateway would."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError
from brinell.fields import DAY
from brinell.messages.protocol1 import AnyReading
from brinell.messages.uplink import AlarmEvent, Standing, StatedAlarm
from brinell.models.runtime import Model
from brinell.monitor import alarms, alone
from brinell.monitor.life import Event, PointLife, Specimen, follow
from brinell.monitor.readings import summarise
from brinell.recording import Recording
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import alarm_life, evidence, points, readings, recordings
from brinell_cloud.plant.ledger import Ledger
from brinell_cloud.plant.reconcile import take_event, take_standing
from brinell_cloud.service import Service
from brinell_cloud.store import tables
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Alarm, Point, Reading, Visit

# An upload out of order has the point's others judged again, up to this many. Later it is only a reading.
MOST_RETRACED = 200
# A point on a route is silent after this many seconds with no upload.
OVERDUE = 100 * DAY
# A time with no zone may be this far ahead of UTC.
_MAX_AHEAD = DAY
_ATTEMPTS = 5
# Uploads to one machine wait for each other within a process. Between processes, the later one tries again.
_TURNS = [threading.Lock() for _ in range(64)]


@dataclass(frozen=True)
class Upload:
    judged: recordings.Judged
    origin: recordings.Origin
    given: recordings.Labelling
    is_speed_reported: bool


@dataclass(frozen=True)
class _Past:
    """All that a step starts from. If any of it has changed meanwhile, the step is taken again."""

    gateway: str | None
    specimen: Specimen
    accepted: float | None
    alarms: list[alarms.Alarm]
    visits: list[tuple[float, str]]
    """Since the last repair, oldest first."""
    others: dict[str, _Past] = field(default_factory=dict)
    """Of the machine's other points that are on a route."""


@dataclass(frozen=True)
class _Start:
    past: _Past
    life: PointLife
    visits: Sequence[Visit]
    others: dict[str, PointLife]


@dataclass(frozen=True)
class _Walk:
    life: PointLife
    events: list[Event]
    judged: list[tuple[Visit, Diagnosis]]
    others: dict[str, PointLife]
    """Those that it has changed."""


def is_on_a_route(db: Database, point: str) -> bool:
    with db.read() as session:
        row = one(session, Point, point)
        return not row.gateway and not row.retired


def add(service: Service, upload: Upload, model: Model | None) -> tables.Recording:
    """The same samples at the same time count once. ``upload`` has a point, and its recording a time."""
    recording, point = upload.judged.recording, upload.origin.point or ""
    moment = recording.time.timestamp() if recording.time else 0
    if moment > time.time() + _MAX_AHEAD:
        raise InputError(f"the time {recording.time:%Y-%m-%d} is in the future")
    rpm = recording.rpm if upload.is_speed_reported else None
    key = recordings.key_of(recording)
    new = Visit(
        point=point, time=moment, recording=key, rpm=rpm, load=recording.load, temperature=recording.temperature
    )

    def attempt(start: _Start) -> bool:
        past, earlier = start.past, start.visits
        is_current = moment >= (past.specimen.since or 0)
        is_newest = not earlier or moment > earlier[-1].time
        walk = None
        if is_current and (moment, key) not in past.visits and (is_newest or len(earlier) < MOST_RETRACED):
            visits = [new] if is_newest else sorted([*earlier, new], key=lambda visit: (visit.time, visit.recording))
            walk = _walked(service, start, visits, model, {key: upload.judged}, is_anew=not is_newest)
        found = next(found for visit, found in walk.judged if visit is new) if walk else upload.judged.diagnosis
        specimen = evidence.specimen_name(point, past.specimen.repairs) if is_current else None
        with service.db.change() as session:
            if _past(session, point) != past:
                return False
            is_stored = session.get(tables.Recording, key) is not None
            origin = upload.origin if is_stored else replace(upload.origin, specimen=upload.origin.specimen or specimen)
            recordings.keep(service, session, replace(upload.judged, diagnosis=found), origin, upload.given)
            if not session.get(Visit, (point, moment, key)):
                session.merge(new)
                _store_readings(session, walk.judged if walk else [(new, found)])
            if walk:
                _settle(service, session, point, walk)
                row = one(session, tables.Recording, key, options=recordings.IN_FULL)
                evidence.take_arrival(session, row, alarm_life.live(session, Alarm.point == point))
        return True

    _until_done(service, point, attempt)
    return recordings.get(service.db, key)


def retrace(service: Service, point: str, model: Model | None) -> None:
    """After one of its uploads has gone, or has been corrected."""

    def attempt(start: _Start) -> bool:
        if len(start.visits) > MOST_RETRACED:
            return True
        walk = _walked(service, start, start.visits, model, {}, is_anew=True)
        with service.db.change() as session:
            if _past(session, point) != start.past:
                return False
            _store_readings(session, walk.judged)
            _settle(service, session, point, walk)
        return True

    if is_on_a_route(service.db, point):
        _until_done(service, point, attempt)


def _until_done(service: Service, point: str, attempt: Callable[[_Start], bool]) -> None:
    """No diagnosis is made while the database is locked."""
    with service.db.read() as session:
        machine = one(session, Point, point).machine_id
    with _TURNS[hash(machine or point) % len(_TURNS)]:
        for _ in range(_ATTEMPTS):
            with service.db.read() as session:
                past = _past(session, point)
                stored = select(Point.id, Point.life).where(Point.id.in_([point, *past.others]))
                lives = {name: life or PointLife() for name, life in session.execute(stored)}
                start = _Start(past, lives.pop(point), _visits(session, one(session, Point, point)), lives)
            if past.gateway:
                raise ConflictError(f"gateway {past.gateway} has just taken point {point}; try again")
            if attempt(start):
                return
    raise ConflictError(f"point {point} keeps changing; try again")


def _past(session: Session, point: str) -> _Past:
    row = one(session, Point, point)
    beside = select(Point).filter_by(machine_id=row.machine_id, gateway=None, retired=None).where(Point.id != point)
    others = session.scalars(beside.where(Point.last_seen.is_not(None))).all() if row.machine_id else []
    return replace(_own_past(session, row), others={other.id: _own_past(session, other) for other in others})


def _own_past(session: Session, row: Point) -> _Past:
    live = alarm_life.live(session, Alarm.point == row.id, Alarm.kind != "silence")
    known = sorted((alarm.as_told for alarm in live), key=lambda alarm: alarm.id)
    visits = [(visit.time, visit.recording) for visit in _visits(session, row)]
    return _Past(row.gateway, row.specimen, row.accepted, known, visits)


def _visits(session: Session, point: Point) -> Sequence[Visit]:
    own = select(Visit).where(Visit.point == point.id, Visit.time >= (point.repaired or 0))
    return session.scalars(own.order_by(Visit.time, Visit.recording)).all()


def _walked(
    service: Service,
    start: _Start,
    visits: Sequence[Visit],
    model: Model | None,
    at_hand: dict[str, recordings.Judged],
    *,
    is_anew: bool,
) -> _Walk:
    """Of a walk from the beginning, only the outcome counts. The machine's other points join in at the last visit."""
    past, events, judged, changed = start.past, [], [], {}
    life = PointLife(specimen=past.specimen)
    life = life if is_anew else _as_people_left_it(start.life, past, visits[0].point, visits[0].time)
    for visit in visits:
        if judged_upload := at_hand.get(visit.recording):
            recording, place = judged_upload.recording, judged_upload.place.with_nameplate(tachometer=None)
        else:
            row = recordings.get(service.db, visit.recording)
            recording, place = recordings.load(service, row), recordings.place_of(row)
        told = alone.Visit(_at(visit, recording), place, model, visit.recording, past.accepted)
        beside = start.others.items() if visit is visits[-1] else ()
        others = {name: _as_people_left_it(own, past.others[name], name, visit.time) for name, own in beside}
        lives, happened, found = alone.visited(visit.point, life, told, others)
        life, found.point = lives[visit.point], visit.point
        changed = {event.point: lives[event.point] for event in happened if event.point in others}
        events += [event for event in happened if not is_anew or event.point in others]
        judged.append((visit, found))
    return _Walk(life, events, judged, changed)


def _as_people_left_it(life: PointLife, past: _Past, point: str, moment: float) -> PointLife:
    """The records have the last word: an alarm that has ended there, as with a retirement, is over."""
    live = {alarm.condition for alarm in past.alarms}
    life = life.but(watches=tuple(watch for watch in life.watches if not watch.alarm or watch.condition in live))
    return follow(life.but(ended=()), point, past.specimen, past.alarms, moment)[0]


def _at(visit: Visit, recording: Recording) -> Recording:
    moment = datetime.fromtimestamp(visit.time, UTC)
    return replace(recording, time=moment, rpm=visit.rpm, load=visit.load, temperature=visit.temperature)


def _store_readings(session: Session, judged: list[tuple[Visit, Diagnosis]]) -> None:
    """In place of any that these visits made before."""
    packed = []
    for visit, found in judged:
        session.execute(delete(Reading).filter_by(point=visit.point, time=visit.time, id=visit.reading))
        reading = AnyReading(**dict(summarise(visit.point, [found], visit.time)) | {"id": visit.reading})
        packed.append(readings.pack(reading, time.time()))
    readings.store(session, packed)


def _settle(service: Service, session: Session, point: str, walk: _Walk) -> None:
    """Bring the point and its alarms into line with the walk's end."""
    row, now = one(session, Point, point), time.time()
    ledger = Ledger(session, service.settings, None, [point, *walk.others], now)
    for event in walk.events:
        take_event(ledger, one(session, Point, event.point), AlarmEvent(**vars(event)), is_current=True)
    lasting = {alarm.condition for alarm in walk.life.alarms}
    over = [alarm.id for alarm in ledger.live(row) if alarm.condition not in lasting and alarm.kind != "silence"]
    take_standing(ledger, row, Standing(alarms=[StatedAlarm(alarm=alarm) for alarm in walk.life.alarms], ended=over))
    ledger.finish()
    heard = points.as_last_heard(None) | {"last_seen": None}
    if walk.judged:
        visit, found = walk.judged[-1]
        heard = points.as_last_heard(found) | {"last_seen": visit.time, "silent_at": now + OVERDUE}
    session.execute(update(Point), [heard | {"id": point, "life": walk.life}])
    if walk.others:
        session.execute(update(Point), [{"id": name, "life": life} for name, life in walk.others.items()])
