"""Stored recordings and their labels: the fault database that retraining draws on."""

import hashlib
import io
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, case, func, select

from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError
from brinell.machine.bearing import LabelFault, implied_fault
from brinell.machine.nameplate import Nameplate
from brinell.messages.speed import speed_profile, with_profile
from brinell.recording import DEFAULT_WINDOW, Recording
from brinell.storage import write_atomically
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError, NotFoundError
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database, Row, insert_once, matching, one, page, rows
from brinell_cloud.store.tables import recordings

HEALTHY = "healthy"
# Stands in `labelled_by` where no person gave the label.
BY_BASELINE = "baseline (model-labelled)"
# All but the bulky columns.
BRIEF = [column for column in recordings.c if column.name not in ("diagnosis", "speed")]


def store(
    service: Service, connection: Connection, key: str, recording: Recording, found: Diagnosis, **facts: Any
) -> bool:
    """Whether it is new. The file is on disk before its row commits."""
    now = time.time()
    is_new = insert_once(
        connection,
        recordings,
        id=key,
        time=recording.time.timestamp() if recording.time else now,
        received=now,
        sample_rate=recording.sample_rate,
        channels=list(recording.channels),
        samples=len(recording),
        unit=recording.unit,
        rpm=recording.rpm or found.rpm,
        speed=speed_profile(recording),
        state=found.state,
        diagnosis=found.model_dump(mode="json"),
        **facts,
    )
    if is_new:
        content = io.BytesIO()
        with np.errstate(over="ignore"):
            np.save(content, np.ascontiguousarray(recording.samples, np.float32))
        write_atomically(service.waveform_path(key), content.getvalue())
    return is_new


def add(
    service: Service,
    recording: Recording,
    found: Diagnosis,
    label: str | None,
    fault: LabelFault | None,
    actor: str,
    **facts: Any,
) -> Row:
    """An upload. The same samples are kept once, or they could fall on both sides of a split."""
    digest = hashlib.sha256(np.ascontiguousarray(recording.samples, np.float64).data).hexdigest()
    key = digest[:32]
    with service.db.write() as connection:
        if store(service, connection, key, recording, found, cause="upload", **facts):
            audit.record(connection, actor, "recording.add", key, name=facts.get("name"))
        else:
            stored = one(connection, recordings, "recording", id=key)
            wanted = facts | {
                "label": label,
                "sample_rate": recording.sample_rate,
                "unit": recording.unit,
                "rpm": recording.rpm,
            }
            differing = [
                name for name, value in wanted.items() if name != "name" and value is not None and value != stored[name]
            ]
            if differing and not (differing == ["label"] and stored["label"] is None):
                raise ConflictError(
                    f"these samples are stored already, as recording {key}, with another {differing[0]}; "
                    "relabel or delete that one"
                )
        if label:
            set_label(connection, [recordings.c.id == key, recordings.c.label.is_(None)], label, fault, actor)
    return get(service.db, key)


def listed(db: Database, limit: int, offset: int, *, labelled: bool | None = None, **filters: str | None) -> Row:
    state = [] if labelled is None else [recordings.c.label.is_not(None) if labelled else recordings.c.label.is_(None)]
    query = (
        select(*BRIEF)
        .where(*state, *matching(recordings, **filters))
        .order_by(recordings.c.time.desc(), recordings.c.id)
    )
    with db.read() as connection:
        return page(connection, query, limit, offset)


def get(db: Database, recording: str) -> Row:
    with db.read() as connection:
        return one(connection, recordings, "recording", id=recording)


def nearest(db: Database, point: str, moment: float, **filters: str | None) -> Row | None:
    query = (
        select(recordings)
        .where(*matching(recordings, point=point, **filters))
        .order_by(func.abs(recordings.c.time - moment))
    )
    with db.read() as connection:
        return next(iter(rows(connection, query.limit(1))), None)


def load(service: Service, row: Row) -> tuple[Recording, Nameplate]:
    try:
        samples = np.load(service.waveform_path(row["id"]))
    except FileNotFoundError:
        raise NotFoundError(f"the waveform of recording {row['id']} is missing from the state folder") from None
    recording = Recording(samples, row["sample_rate"], tuple(row["channels"]), row["unit"], row["rpm"])
    nameplate = Nameplate(bearing=row["bearing"], machine_class=row["machine_class"])
    return with_profile(recording, row.get("speed")), nameplate


def label(
    db: Database, keys: Sequence[str], text: str | None, fault: LabelFault | None, specimen: str | None, actor: str
) -> int:
    """No ``text`` takes the labels off."""
    chosen = recordings.c.id.in_(keys)
    with db.write() as connection:
        if missing := set(keys) - set(connection.scalars(select(recordings.c.id).where(chosen))):
            raise NotFoundError(f"there is no recording {min(missing)}")
        if specimen:
            connection.execute(recordings.update().where(chosen).values(specimen=specimen))
        return set_label(connection, [chosen], text or None, fault, actor)


def set_label(connection: Connection, where: list[Any], text: str | None, fault: LabelFault | None, actor: str) -> int:
    """A label stands for one fault throughout: the one given, the one it has elsewhere, or the one its name implies."""
    changed = list(
        connection.scalars(
            recordings.update()
            .where(*where)
            .values(label=text, fault=None, labelled_by=actor)
            .returning(recordings.c.id)
        )
    )
    if text:
        known = connection.scalar(
            select(recordings.c.fault).where(recordings.c.label == text, recordings.c.fault.is_not(None)).limit(1)
        )
        known = known or implied_fault(text)
        if fault and known and fault != known:
            raise InputError(f"label {text!r} stands for {known}, not {fault}; choose another label")
        connection.execute(recordings.update().filter_by(label=text, fault=None).values(fault=fault or known))
    if changed:
        audit.record(connection, actor, "recording.label", text or "(none)", recordings=changed)
    return len(changed)


def label_baseline(connection: Connection, point: str, keys: list[str]) -> None:
    """A baseline that has finished learning vouches for its recordings."""
    set_label(
        connection,
        [recordings.c.id.in_(keys), recordings.c.point == point, recordings.c.labelled_by.is_(None)],
        HEALTHY,
        "none",
        BY_BASELINE,
    )


def delete(service: Service, recording: str, actor: str) -> None:
    with service.db.write() as connection:
        row = one(connection, recordings, "recording", id=recording)
        connection.execute(recordings.delete().filter_by(id=recording))
        audit.record(connection, actor, "recording.delete", recording, label=row["label"])
    service.waveform_path(recording).unlink(missing_ok=True)


def classes(db: Database) -> list[Row]:
    """For each label: how much there is, and what training still lacks."""
    counts = (
        func.max(recordings.c.fault).label("fault"),
        func.count().label("recordings"),
        func.count(recordings.c.specimen.distinct()).label("specimens"),
        func.count(case((recordings.c.held_out, 1))).label("held_out"),
        func.min(recordings.c.samples).label("shortest"),
    )
    query = select(recordings.c.label, *counts).where(recordings.c.label.is_not(None)).group_by(recordings.c.label)
    with db.read() as connection:
        return [row | {"missing": _missing(row)} for row in rows(connection, query.order_by(recordings.c.label))]


def _missing(counts: Row) -> str | None:
    if counts["recordings"] < 3 and counts["shortest"] < 4 * DEFAULT_WINDOW:
        return f"Needs {3 - counts['recordings']} more recording(s) to train on."
    if not counts["fault"]:
        return "Say which fault this label stands for, or the model cannot name a part by it."
    if counts["specimens"] < 3:
        return f"Trains now; {3 - counts['specimens']} more specimen(s) would allow a test on an unseen bearing."
    return None
