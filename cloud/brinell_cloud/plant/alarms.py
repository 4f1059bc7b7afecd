"""Alarms. A gateway raises and clears them; people acknowledge and close them."""

import time
from typing import Any, Literal
from uuid import NAMESPACE_URL, uuid4, uuid5

from sqlalchemy import Connection, select

from brinell.diagnosis.reasons import PART_NAMES
from brinell.messages.uplink import AlarmEvent
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import notifications
from brinell_cloud.plant.recordings import HEALTHY, set_label
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database, Row, insert_once, matching, one, page, rows
from brinell_cloud.store.tables import alarms, comments, gateways, points, recordings

# What was found at the machine. `none` is a healthy bearing; `other` says nothing about the bearing.
Finding = Literal["inner_race", "outer_race", "ball", "cage", "none", "other"]
_TITLES = {
    "bearing": "Unfamiliar vibration",
    "severity": "Vibration in ISO zone D",
    "signal": "Bad signal",
    "silence": "Sensor silent",
    "offline": "Gateway offline",
}


def title(alarm: Row) -> str:
    return f"{PART_NAMES[alarm['fault']].capitalize()} fault" if alarm["fault"] else _TITLES[alarm["kind"]]


def apply_event(connection: Connection, settings: Settings, gateway: str, event: AlarmEvent) -> None:
    """Any event makes its alarm if need be, since a full spool may have given up the first."""
    alarm = {
        "id": event.alarm,
        "point": event.point,
        "gateway": gateway,
        "kind": event.kind,
        "fault": event.fault,
        "reason": event.reason,
    }
    _raise(connection, settings, alarm | {"raised": event.time})
    same = alarms.update().filter_by(id=event.alarm, point=event.point, cleared=None)
    if event.change == "updated":
        connection.execute(same.values(fault=event.fault, reason=event.reason))
    elif event.change == "cleared":
        connection.execute(same.values(cleared=event.time))


def watch_silence(db: Database, settings: Settings, now: float) -> None:
    """Raise an alarm for each quiet gateway, and each quiet point of a live one. Hearing it again closes it."""
    with db.read() as connection:
        heard = rows(connection, select(gateways.c.id, gateways.c.last_seen).where(gateways.c.last_seen.is_not(None)))
        seen = {gateway["id"]: gateway["last_seen"] for gateway in heard}
        quiet = rows(
            connection,
            select(points.c.id, points.c.gateway, points.c.last_seen, points.c.silent_at).where(
                points.c.silent_at < now
            ),
        )
        standing = rows(
            connection, select(alarms).where(alarms.c.kind.in_(["silence", "offline"]), alarms.c.cleared.is_(None))
        )
    offline = {gateway for gateway, at in seen.items() if now - at > settings.gateway_silence_seconds}
    due = [_quiet("offline", None, gateway, seen[gateway]) for gateway in offline]
    # Only a gateway that has reported since the deadline can vouch that its sensor said nothing.
    due += [
        _quiet("silence", p["id"], p["gateway"], p["last_seen"])
        for p in quiet
        if seen.get(p["gateway"], 0) > p["silent_at"]
    ]
    known, still = (
        {alarm["point"] or ("gateway", alarm["gateway"]): alarm["id"] for alarm in standing},
        {p["id"] for p in quiet},
    )
    new = [alarm for alarm in due if (alarm["point"] or ("gateway", alarm["gateway"])) not in known]
    over = [
        key for subject, key in known.items() if subject not in still | {("gateway", gateway) for gateway in offline}
    ]
    if new or over:
        with db.write() as connection:
            for alarm in new:
                _raise(connection, settings, alarm | {"raised": now})
            connection.execute(alarms.update().where(alarms.c.id.in_(over)).values(cleared=now))
            connection.execute(
                alarms.update().where(alarms.c.id.in_(over), alarms.c.closed.is_(None)).values(closed=now)
            )


def listed(db: Database, limit: int, offset: int, *, closed: bool | None = None, point: str | None = None) -> Row:
    state = [] if closed is None else [alarms.c.closed.is_not(None) if closed else alarms.c.closed.is_(None)]
    query = select(alarms).where(*state, *matching(alarms, point=point)).order_by(alarms.c.raised.desc(), alarms.c.id)
    with db.read() as connection:
        return page(connection, query, limit, offset)


def get(db: Database, alarm: str) -> Row:
    with db.read() as connection:
        return one(connection, alarms, "alarm", id=alarm) | {
            "comments": rows(connection, select(comments).filter_by(alarm=alarm).order_by(comments.c.time)),
            "recordings": list(
                connection.scalars(select(recordings.c.id).filter_by(alarm=alarm).order_by(recordings.c.time))
            ),
        }


def acknowledge(db: Database, alarm: str, actor: str) -> Row:
    with db.write() as connection:
        if connection.execute(
            alarms.update()
            .filter_by(id=alarm, acknowledged=None)
            .values(acknowledged=time.time(), acknowledged_by=actor)
        ).rowcount:
            audit.record(connection, actor, "alarm.acknowledge", alarm)
    return get(db, alarm)


def comment(db: Database, alarm: str, text: str, actor: str) -> Row:
    with db.write() as connection:
        one(connection, alarms, "alarm", id=alarm)
        _comment(connection, alarm, text, actor)
    return get(db, alarm)


def close(db: Database, alarm: str, finding: Finding, note: str, actor: str) -> Row:
    with db.write() as connection:
        row = one(connection, alarms, "alarm", id=alarm, lock=True)
        if row["closed"]:
            raise ConflictError("the alarm is closed already; its recordings can still be relabelled")
        connection.execute(
            alarms.update().filter_by(id=alarm).values(closed=time.time(), closed_by=actor, finding=finding)
        )
        if note:
            _comment(connection, alarm, note, actor)
        audit.record(connection, actor, "alarm.close", alarm, finding=finding)
        label_recordings(connection, row | {"finding": finding}, actor)
    return get(db, alarm)


def label_recordings(connection: Connection, alarm: Row, actor: str, only: str | None = None) -> None:
    """A finding labels the alarm's recordings, but overrules no label that a person gave."""
    if alarm["finding"] != "other" and alarm["kind"] in ("bearing", "severity"):
        own = matching(recordings, alarm=alarm["id"], point=alarm["point"], id=only)
        label = HEALTHY if alarm["finding"] == "none" else alarm["finding"]
        set_label(connection, [*own, recordings.c.labelled_by.is_(None)], label, alarm["finding"], actor)


def _comment(connection: Connection, alarm: str, text: str, actor: str) -> None:
    connection.execute(comments.insert().values(id=uuid4().hex, alarm=alarm, time=time.time(), author=actor, text=text))


def _quiet(kind: str, point: str | None, gateway: str, last_seen: float) -> dict[str, Any]:
    """The id follows from the silence itself, so that every process arrives at the same alarm."""
    since = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(last_seen))
    key = uuid5(NAMESPACE_URL, f"{kind}/{point or gateway}/{last_seen}").hex
    return {
        "id": key,
        "kind": kind,
        "point": point,
        "gateway": gateway,
        "fault": None,
        "reason": f"Nothing has been heard since {since}.",
    }


def _raise(connection: Connection, settings: Settings, alarm: Row) -> None:
    if insert_once(connection, alarms, **alarm):
        link = f"\n{settings.public_url.rstrip('/')}/alarms/{alarm['id']}" if settings.public_url else ""
        notifications.queue(
            connection, settings, f"{title(alarm)}: {alarm['point'] or alarm['gateway']}", alarm["reason"] + link
        )
