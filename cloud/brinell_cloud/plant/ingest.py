"""What gateways send. Sending anything twice stores it once."""

import time
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter

from pydantic import ValidationError
from sqlalchemy import Connection, bindparam, select

from brinell.diagnosis.evidence import with_speed
from brinell.errors import Checked, InputError, explain
from brinell.messages import samples
from brinell.messages.speed import with_profile
from brinell.messages.uplink import MAX_POINTS, Batch, Latest, PointSettings, Reading, Receipt, Waveform
from brinell.recording import Recording
from brinell_cloud.plant import alarms, recordings
from brinell_cloud.service import Service
from brinell_cloud.store import tables
from brinell_cloud.store.database import insert_missing, next_revision, one
from brinell_cloud.store.tables import gateways, points, readings

# A point is silent once it has missed this many recordings, and at least this many seconds have passed.
MISSED, LEAST_SILENCE = 3, 60
_COLUMNS = [column.name for column in readings.c]
_values_of = attrgetter(*_COLUMNS[:-1])  # The last is the time of arrival.


def take_batch(service: Service, gateway: str, body: bytes) -> Receipt:
    batch, now = _parsed(Batch, body), time.time()
    named = {*batch.seeds, *batch.latest, *(event.point for event in batch.alarms), *(r.point for r in batch.readings)}
    with service.db.write() as connection:
        status = {"status": batch.status.model_dump()} if batch.status else {}
        # This also locks the gateway's row, so a request and its retry cannot interleave.
        connection.execute(gateways.update().filter_by(id=gateway).values(last_seen=now, **status))
        own = _claim(connection, gateway, named, batch.seeds)
        _store_readings(connection, [reading for reading in batch.readings if reading.point in own], now)
        _store_latest(connection, {point: latest for point, latest in batch.latest.items() if point in own}, now)
        for event in batch.alarms:
            if event.point in own:
                alarms.apply_event(connection, service.settings, gateway, event)
    return Receipt(refused=sorted(named - own))


def take_waveform(service: Service, gateway: str, body: bytes) -> Receipt:
    line, _, frame = body.partition(b"\n")
    waveform = _parsed(Waveform, line)
    found = waveform.diagnosis
    recording = replace(samples.from_binary(frame).recording, channels=tuple(waveform.channels), rpm=found.rpm)
    recording = with_profile(recording, waveform.speed)
    with service.db.write() as connection:
        if not _claim(connection, gateway, {waveform.point}, {}):
            return Receipt(refused=[waveform.point])
        settings = one(connection, points, "point", id=waveform.point)["settings"]
        if "speed" not in waveform.model_fields_set:
            recording = _without_tachometer(recording, PointSettings(**settings))
        # Locked, so that an alarm being closed right now labels this recording either way.
        alarm = connection.execute(
            select(tables.alarms).filter_by(id=waveform.alarm, point=waveform.point).with_for_update()
        ).first()
        is_new = recordings.store(
            service,
            connection,
            waveform.id,
            recording,
            found,
            point=waveform.point,
            cause=waveform.cause,
            alarm=waveform.alarm,
            specimen=f"{waveform.point}#{waveform.repairs + 1}",
            bearing=settings["bearing"],
            machine_class=settings["machine_class"],
        )
        if is_new and alarm and alarm.finding:
            alarms.label_recordings(connection, alarm._asdict(), alarm.closed_by, only=waveform.id)
        if is_new and waveform.confirms:
            recordings.label_baseline(connection, waveform.point, waveform.confirms)
    return Receipt()


def _without_tachometer(recording: Recording, settings: PointSettings) -> Recording:
    """A spool from release 0.1.0 holds waveforms with their tachometer still among the channels."""
    with suppress(InputError):  # The settings have changed since.
        return with_speed(recording, settings) if settings.tachometer else recording
    return recording


def _parsed(schema: type[Checked], body: bytes) -> Checked:
    """Straight from the bytes, which is three times as fast as by way of Python objects."""
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        raise InputError(explain(error)) from error


def _claim(connection: Connection, gateway: str, named: set[str], seeds: dict[str, PointSettings]) -> set[str]:
    """Those of ``named`` that are this gateway's. A point that is new, or that has no gateway, becomes so."""
    own = set(connection.scalars(select(points.c.id).filter_by(gateway=gateway)))
    others = sorted(named - own)[: MAX_POINTS - len(own)]
    taken = (
        set(connection.scalars(select(points.c.id).where(points.c.id.in_(others), points.c.gateway.is_not(None))))
        if others
        else set()
    )
    if free := [point for point in others if point not in taken]:
        next_revision(connection)
        new = [{"id": point, "settings": seeds.get(point, PointSettings()).model_dump(mode="json")} for point in free]
        connection.execute(insert_missing(connection, points), new)
        adopt = points.update().where(points.c.id.in_(free), points.c.gateway.is_(None)).values(gateway=gateway)
        own.update(connection.scalars(adopt.returning(points.c.id)))
    return own & named


def _store_readings(connection: Connection, batch: list[Reading], now: float) -> None:
    """Straight to the driver: building each row's statement would take longer than storing it."""
    if not batch:
        return
    values, names = [(*_values_of(reading), now) for reading in batch], ", ".join(_COLUMNS)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(
            f"INSERT OR IGNORE INTO readings ({names}) VALUES ({', '.join('?' * len(_COLUMNS))})", values
        )
    else:
        arrays = ", ".join(f"%b::{column.type.compile(connection.dialect)}[]" for column in readings.c)
        columns = tuple(map(list, zip(*values, strict=True)))
        connection.exec_driver_sql(
            f"INSERT INTO readings ({names}) SELECT * FROM unnest({arrays}) ON CONFLICT DO NOTHING", columns
        )


def _store_latest(connection: Connection, latest: dict[str, Latest], now: float) -> None:
    changes = [
        {
            "key": point,
            "diagnosis": news.diagnosis.model_dump(mode="json"),
            "state": news.diagnosis.state,
            "fault": news.diagnosis.fault,
            "iso_zone": news.diagnosis.iso_zone,
            "last_seen": max(now - news.age, 0),
            "silent_at": max(now - news.age + max(MISSED * news.every, LEAST_SILENCE), 0),
        }
        for point, news in latest.items()
    ]
    if changes:
        connection.execute(points.update().where(points.c.id == bindparam("key")), changes)
