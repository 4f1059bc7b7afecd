"""Stored recordings."""

import hashlib
import io
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy
from sqlalchemy import func, select
from sqlalchemy.orm import Session, undefer

from brinell import recording as library
from brinell.diagnosis.schema import Diagnosis
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.messages.speed import speed_profile, with_profile
from brinell.storage import write_atomically
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError, NotFoundError
from brinell_cloud.plant.labels import as_written, in_use, set_label, spelling
from brinell_cloud.plant.trends import reopen
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import Page, insert_once, is_set, matching, one, page
from brinell_cloud.store.tables import Evidence, Reading, Recording, Visit

IN_FULL = [undefer("*")]


@dataclass(frozen=True)
class Judged:
    """A recording with its speed settled and without its tachometer, and what it was judged by."""

    recording: library.Recording
    place: Place
    diagnosis: Diagnosis


@dataclass(frozen=True)
class Origin:
    cause: str
    point: str | None = None
    name: str | None = None
    specimen: str | None = None
    condition: str | None = None


@dataclass(frozen=True)
class Labelling:
    """What an upload comes with, and from whom."""

    label: str | None
    fault: str | None
    actor: str


def columns_of(judged: Judged) -> dict[str, Any]:
    """Those of a recording's row that a correction can change."""
    recording, place = judged.recording, judged.place.with_nameplate(tachometer=None)
    return {
        "sample_rate": recording.sample_rate,
        "unit": recording.unit,
        "rpm": recording.rpm or judged.diagnosis.rpm,
        "speed": speed_profile(recording),
        "place": place,
        "bearing": place.main_bearing,
        "machine_class": place.machine_class,
        "state": judged.diagnosis.state,
        "diagnosis": judged.diagnosis,
    }


def store(service: Service, session: Session, key: str, judged: Judged, origin: Origin) -> bool:
    """Whether it is new. The file is on disk before its row commits."""
    now, recording = time.time(), judged.recording
    is_new = insert_once(
        session,
        Recording,
        id=key,
        time=recording.time.timestamp() if recording.time else now,
        received=now,
        channels=list(recording.channels),
        samples=len(recording),
        **columns_of(judged),
        **vars(origin),
    )
    if is_new:
        content = io.BytesIO()
        with np.errstate(over="ignore"):
            np.save(content, np.ascontiguousarray(recording.samples, np.float32))
        write_atomically(service.waveform_path(key), content.getvalue())
    return is_new


def add(service: Service, judged: Judged, origin: Origin, given: Labelling) -> Recording:
    """An upload."""
    with service.db.change() if given.label else service.db.write() as session:  # A label is spelt by one at a time.
        key = keep(service, session, judged, origin, given)
    return get(service.db, key)


def key_of(recording: library.Recording) -> str:
    return hashlib.sha256(np.ascontiguousarray(recording.samples, np.float64).data).hexdigest()[:32]


def keep(service: Service, session: Session, judged: Judged, origin: Origin, given: Labelling) -> str:
    """The same samples are kept once, or they could fall on both sides of a split."""
    key = key_of(judged.recording)
    if store(service, session, key, judged, origin):
        audit.record(session, given.actor, "recording.add", key, name=origin.name)
    else:
        require_the_same_origin(stored := one(session, Recording, key), origin, given.label)
        stored.point, stored.specimen = stored.point or origin.point, stored.specimen or origin.specimen
        stored.condition = stored.condition or origin.condition
    if given.label:
        set_label(session, [Recording.id == key, Recording.label.is_(None)], given.label, given.fault, given.actor)
    return key


def listed(
    db: Database,
    limit: int,
    offset: int,
    *,
    point: str | None = None,
    label: str | None = None,
    labelled: bool | None = None,
    alarm: str | None = None,
    cause: str | None = None,
) -> Page[Recording]:
    """Without their bulky columns."""
    query = select(Recording).where(*is_set(Recording.label, labelled), *matching(Recording, point=point, cause=cause))
    if alarm:
        query = query.where(Recording.id.in_(select(Evidence.recording).filter_by(alarm=alarm)))
    with db.read() as session:
        if label:
            query = query.where(Recording.label == as_written(label, in_use(session)))
        return page(session, query.order_by(Recording.time.desc(), Recording.id), limit, offset)


def get(db: Database, recording: str) -> Recording:
    with db.read() as session:
        return one(session, Recording, recording, options=IN_FULL)


def nearest(db: Database, point: str, moment: float, **filters: str | None) -> Recording | None:
    query = select(Recording).where(*matching(Recording, point=point, **filters)).options(*IN_FULL)
    with db.read() as session:
        return session.scalar(query.order_by(func.abs(Recording.time - moment)).limit(1))


def baseline_for(db: Database, row: Recording) -> Recording | None:
    """One that the baseline of its point and its specimen learned from."""
    return nearest(db, row.point, row.time, cause="baseline", specimen=row.specimen) if row.point else None


def last_received(db: Database, point: str) -> Recording | None:
    with db.read() as session:
        return session.scalar(select(Recording).filter_by(point=point).order_by(Recording.received.desc()).limit(1))


def load(service: Service, row: Recording) -> library.Recording:
    """``row`` has its `speed` loaded."""
    try:
        samples = np.load(service.waveform_path(row.id))
    except FileNotFoundError:
        raise NotFoundError(f"the waveform of recording {row.id} is missing from the state folder") from None
    return with_profile(library.Recording(samples, row.sample_rate, tuple(row.channels), row.unit, row.rpm), row.speed)


def place_of(row: Recording) -> Place:
    """As it was judged. Release 0.1.0 kept only the bearing and the class."""
    return row.place or Place(nameplate=Nameplate(bearing=row.bearing, machine_class=row.machine_class))


def delete(service: Service, recording: str, actor: str) -> str | None:
    """Returns the point whose history it was part of, if any."""
    with service.db.change() as session:
        row = one(session, Recording, recording)
        visits = session.scalars(select(Visit).filter_by(recording=recording)).all()
        for visit in visits:
            session.execute(sqlalchemy.delete(Reading).filter_by(point=visit.point, time=visit.time, id=visit.reading))
            reopen(session, {visit.point: visit.time})
        visited = visits[0].point if visits else None
        session.execute(sqlalchemy.delete(Visit).filter_by(recording=recording))
        session.execute(sqlalchemy.delete(Evidence).filter_by(recording=recording))
        session.delete(row)
        audit.record(session, actor, "recording.delete", recording, name=row.name, label=row.label)
    service.waveform_path(recording).unlink(missing_ok=True)
    return visited


def require_the_same_origin(stored: Recording, origin: Origin, label: str | None) -> None:
    """An upload of the same samples may add to where they are from and what they show, but not contradict it."""
    stated = {"point": origin.point, "specimen": origin.specimen, "condition": origin.condition}
    stated["label"] = label if spelling(stored.label or "") != spelling(label or "") else None
    for name, value in stated.items():
        if value and getattr(stored, name) not in (None, value):
            raise ConflictError(
                f"these samples are stored already, as recording {stored.id}, with another {name}; "
                "relabel or delete that one"
            )
