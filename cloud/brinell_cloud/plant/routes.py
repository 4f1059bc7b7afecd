"""Points with no gateway, which live on dated uploads. The cloud takes each through the step that a gateway would."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, undefer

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
# Uploads to one point wait for each other within a process. Between processes, the later one tries again.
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


@dataclass(frozen=True)
class _Walk:
    life: PointLife
    events: list[Event]
    judged: list[tuple[Visit, Diagnosis]]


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

    def attempt(past: _Past, life: PointLife, earlier: Sequence[Visit]) -> bool:
        is_current = moment >= (past.specimen.since or 0)
        is_newest = not earlier or moment > earlier[-1].time
        walk = None
        if is_current and (moment, key) not in past.visits and (is_newest or len(earlier) < MOST_RETRACED):
            visits = [new] if is_newest else sorted([*earlier, new], key=lambda visit: (visit.time, visit.recording))
            walk = _walked(service, past, life if is_newest else None, visits, model, {key: upload.judged})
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
    """After one of its uploads has gone."""

    def attempt(past: _Past, _: PointLife, visits: Sequence[Visit]) -> bool:
        if past.gateway or len(visits) > MOST_RETRACED:
            return True
        walk = _walked(service, past, None, visits, model, {})
        with service.db.change() as session:
            if _past(session, point) != past:
                return False
            _store_readings(session, walk.judged)
            _settle(service, session, point, walk)
        return True

    if is_on_a_route(service.db, point):
        _until_done(service, point, attempt)


def _until_done(service: Service, point: str, attempt: Callable[[_Past, PointLife, Sequence[Visit]], bool]) -> None:
    """No diagnosis is made while the database is locked."""
    with _TURNS[hash(point) % len(_TURNS)]:
        for _ in range(_ATTEMPTS):
            with service.db.read() as session:
                row, past = one(session, Point, point, options=[undefer(Point.life)]), _past(session, point)
                life, visits = row.life or PointLife(), _visits(session, row)
            if past.gateway:
                raise ConflictError(f"gateway {past.gateway} has just taken point {point}; try again")
            if attempt(past, life, visits):
                return
    raise ConflictError(f"point {point} keeps changing; try again")


def _past(session: Session, point: str) -> _Past:
    row = one(session, Point, point)
    live = alarm_life.live(session, Alarm.point == point, Alarm.kind != "silence")
    known = sorted((alarm.as_told for alarm in live), key=lambda alarm: alarm.id)
    visits = [(visit.time, visit.recording) for visit in _visits(session, row)]
    return _Past(row.gateway, row.specimen, row.accepted, known, visits)


def _visits(session: Session, point: Point) -> Sequence[Visit]:
    own = select(Visit).where(Visit.point == point.id, Visit.time >= (point.repaired or 0))
    return session.scalars(own.order_by(Visit.time, Visit.recording)).all()


def _walked(
    service: Service,
    past: _Past,
    life: PointLife | None,
    visits: Sequence[Visit],
    model: Model | None,
    at_hand: dict[str, recordings.Judged],
) -> _Walk:
    """On from ``life``, or with None from the beginning. Only the outcome of that counts, not its events."""
    is_anew, events, judged = life is None, [], []
    life = PointLife(specimen=past.specimen) if life is None else _as_people_left_it(life, past, visits[0])
    for visit in visits:
        if judged_upload := at_hand.get(visit.recording):
            recording, place = judged_upload.recording, judged_upload.place.with_nameplate(tachometer=None)
        else:
            row = recordings.get(service.db, visit.recording)
            recording, place = recordings.load(service, row), recordings.place_of(row)
        told = alone.Visit(_at(visit, recording), place, model, visit.recording, past.accepted)
        lives, happened, found = alone.visited(visit.point, life, told)
        life, found.point = lives[visit.point], visit.point
        events += happened
        judged.append((visit, found))
    return _Walk(life, [] if is_anew else events, judged)


def _as_people_left_it(life: PointLife, past: _Past, visit: Visit) -> PointLife:
    """The records have the last word: an alarm that has ended there, as with a retirement, is over."""
    live = {alarm.condition for alarm in past.alarms}
    life = life.but(watches=tuple(watch for watch in life.watches if not watch.alarm or watch.condition in live))
    return follow(life.but(ended=()), visit.point, past.specimen, past.alarms, visit.time)[0]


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
    ledger = Ledger(session, service.settings, None, [point], now)
    for event in walk.events:
        take_event(ledger, row, AlarmEvent(**vars(event)), is_current=True)
    lasting = {alarm.condition for alarm in walk.life.alarms}
    over = [alarm.id for alarm in ledger.live(row) if alarm.condition not in lasting and alarm.kind != "silence"]
    take_standing(ledger, row, Standing(alarms=[StatedAlarm(alarm=alarm) for alarm in walk.life.alarms], ended=over))
    ledger.finish()
    heard = dict.fromkeys(("diagnosis", "last_state", "last_zone", "fault", "level", "last_seen"), None)
    if walk.judged:
        visit, found = walk.judged[-1]
        heard = points.as_last_heard(found) | {"last_seen": visit.time, "silent_at": now + OVERDUE}
    session.execute(update(Point), [heard | {"id": point, "life": walk.life}])
