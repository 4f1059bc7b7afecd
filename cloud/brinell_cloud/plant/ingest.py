"""What gateways send. Sending anything twice stores it once."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ValidationError
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError, explain
from brinell.measure.speed import with_speed
from brinell.messages import samples
from brinell.messages.desired import PROTOCOL
from brinell.messages.speed import with_profile
from brinell.messages.uplink import Batch, Latest, Receipt, Waveform
from brinell.monitor.silence import seconds_to_silence
from brinell_cloud.plant import alarm_life, evidence, labels, points, protocol1, readings, recordings
from brinell_cloud.plant.claims import claim
from brinell_cloud.plant.reconcile import reconcile
from brinell_cloud.service import Service
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Alarm, Gateway, Point, Recording


def take_batch(service: Service, gateway: str, body: bytes) -> Receipt:
    batch, now = _parsed(Batch, body), time.time()
    named = {*batch.seeds, *batch.latest, *batch.standing, *(item.point for item in (*batch.alarms, *batch.readings))}
    # Before waiting for the database: the garbage collector would walk the parsed readings of every request that waits.
    packed = [readings.pack(reading, now) for reading in batch.readings]
    batch.readings.clear()
    with service.db.report() as session:
        heard = {"last_seen": now, "protocol": batch.protocol} | ({"status": batch.status} if batch.status else {})
        # This also locks the gateway's row, so a request and its retry cannot interleave.
        session.connection().execute(update(Gateway).where(Gateway.id == gateway).values(heard))
        claims = claim(session, gateway, batch.protocol, named, batch.seeds)
        readings.store(session, [reading for reading in packed if reading.point in claims.accepted])
        latest = {point: news for point, news in batch.latest.items() if point in claims.own}
        _store_latest(session, latest if batch.protocol >= PROTOCOL else protocol1.with_levels(latest), now)
        reconcile(session, service.settings, gateway, claims, batch, now)
    return Receipt(protocol=PROTOCOL, refused=sorted(named - claims.accepted))


def take_waveform(service: Service, gateway: str, body: bytes) -> Receipt:
    line, _, frame = body.partition(b"\n")
    waveform = _parsed(Waveform, line)
    found = waveform.diagnosis
    recording = replace(samples.from_binary(frame).recording, channels=tuple(waveform.channels), rpm=found.rpm)
    recording = with_profile(recording, waveform.speed)
    with service.db.report() as session:
        claims = claim(session, gateway, waveform.protocol, {waveform.point}, {})
        if not claims.accepted:
            return Receipt(protocol=PROTOCOL, refused=[waveform.point])
        point = one(session, Point, waveform.point)
        if not waveform.place:  # Release 0.1.0 sent none, and left the tachometer among the channels.
            with suppress(InputError):  # The settings have changed since.
                recording = with_speed(recording, point.place) if point.place.nameplate.tachometer else recording
        # What a gateway recorded before it knew of the point's repairs could be of any specimen.
        repairs = waveform.repairs if point.repairs else waveform.repairs or 0
        origin = recordings.Origin(waveform.cause, point.id, specimen=evidence.specimen_name(point.id, repairs))
        judged = recordings.Judged(recording, waveform.place or point.place, found)
        if recordings.store(service, session, waveform.id, judged, origin):
            row = one(session, Recording, waveform.id, options=recordings.IN_FULL)
            evidence.take_arrival(session, row, _alarms_of(session, waveform) if claims.own else [])
            if waveform.confirms:
                labels.label_baseline(session, point.id, waveform.confirms)
    return Receipt(protocol=PROTOCOL)


def _alarms_of(session: Session, waveform: Waveform) -> list[Alarm]:
    """Those that it may be evidence of."""
    named = protocol1.latest_alarm(session, waveform.alarm) if waveform.alarm else None
    return [named] if named else list(alarm_life.live(session, Alarm.point == waveform.point))


def _parsed[Checked: BaseModel](schema: type[Checked], body: bytes) -> Checked:
    """Straight from the bytes, which is three times as fast as by way of Python objects."""
    try:
        return schema.model_validate_json(body, extra="ignore")
    except ValidationError as error:
        raise InputError(explain(error)) from error


def _store_latest(session: Session, latest: dict[str, Latest], now: float) -> None:
    """A diagnosis from before a repair is of a bearing that is gone."""
    if not latest:
        return
    repaired = dict(session.execute(select(Point.id, Point.repaired).where(Point.id.in_(latest))).all())
    changes = [
        {
            "id": point,
            **points.as_last_heard(news.diagnosis),
            "last_seen": max(now - news.age, 0),
            "silent_at": max(now - news.age + seconds_to_silence(news.every), 0),
        }
        for point, news in latest.items()
        if now - news.age >= (repaired[point] or -math.inf)
    ]
    if changes:
        session.execute(update(Point), changes)
