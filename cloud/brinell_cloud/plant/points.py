"""Points: their settings, which the cloud owns, and their present state."""

import time
from typing import Any

from sqlalchemy import Connection, select

from brinell.diagnosis.schema import WORST_FIRST
from brinell.errors import validated
from brinell.messages.uplink import DesiredPoint, PointSettings
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.store.database import Database, Row, insert_once, matching, next_revision, one, rows
from brinell_cloud.store.tables import alarms, gateways, points

# A sensor that has gone quiet may be hiding anything, so it comes right after what is known to be wrong.
STATES = (*WORST_FIRST[:2], "silent", *WORST_FIRST[2:])
_BRIEF = [column for column in points.c if column.name != "diagnosis"]


def listed(
    db: Database, *, gateway: str | None = None, state: str | None = None, search: str | None = None
) -> list[Row]:
    """Worst first. ``search`` looks in the id, the name and the machine."""
    with db.read() as connection:
        found = _present(connection, rows(connection, select(*_BRIEF).where(*matching(points, gateway=gateway))))
    words = (search or "").casefold().split()
    kept = [
        point
        for point in found
        if state in (None, point["state"])
        and all(
            word in f"{point['id']} {point['settings']['name'] or ''} {point['settings']['machine'] or ''}".casefold()
            for word in words
        )
    ]
    return sorted(
        kept,
        key=lambda point: (
            not point["open_alarms"],
            STATES.index(point["state"]),
            -ord(point["iso_zone"] or " "),
            point["id"],
        ),
    )


def get(db: Database, point: str) -> Row:
    with db.read() as connection:
        return _present(connection, [one(connection, points, "point", id=point)])[0]


def create(db: Database, point: str, gateway: str | None, settings: PointSettings, actor: str) -> Row:
    with db.write() as connection:
        next_revision(connection)
        if gateway:
            one(connection, gateways, "gateway", id=gateway)
        if not insert_once(connection, points, id=point, gateway=gateway, settings=settings.model_dump(mode="json")):
            raise ConflictError(f"there already is a point {point}")
        audit.record(connection, actor, "point.create", point)
    return get(db, point)


def change(db: Database, point: str, changes: dict[str, Any], actor: str) -> Row:
    """``changes`` holds settings, and `gateway` to hand the point to another."""
    with db.write() as connection:
        next_revision(connection)
        row = one(connection, points, "point", id=point)
        settings = row["settings"] | changes
        if (gateway := settings.pop("gateway", row["gateway"])) is not None:
            one(connection, gateways, "gateway", id=gateway)
        checked = validated(PointSettings, **settings).model_dump(mode="json")
        connection.execute(points.update().filter_by(id=point).values(settings=checked, gateway=gateway))
        audit.record(connection, actor, "point.change", point, **changes)
    return get(db, point)


def request_waveform(db: Database, point: str) -> Row:
    with db.write() as connection:
        next_revision(connection)
        connection.execute(points.update().filter_by(id=point).values(captures=points.c.captures + 1))
    return get(db, point)


def record_repair(db: Database, point: str, note: str, actor: str) -> Row:
    """The point is a new specimen from now on, and its gateway learns a new baseline."""
    with db.write() as connection:
        next_revision(connection)
        one(connection, points, "point", id=point)
        connection.execute(
            points.update().filter_by(id=point).values(repairs=points.c.repairs + 1, repaired=time.time())
        )
        audit.record(connection, actor, "point.repair", point, note=note)
    return get(db, point)


def desired(db: Database, gateway: str) -> dict[str, DesiredPoint]:
    with db.read() as connection:
        found = rows(
            connection,
            select(points.c.id, points.c.settings, points.c.repairs, points.c.captures).filter_by(gateway=gateway),
        )
    return {row["id"]: DesiredPoint(**row) for row in found}


def _present(connection: Connection, found: list[Row]) -> list[Row]:
    """Add open alarms, and let silence override what was last heard."""
    open_alarms: dict[str, list[str]] = {}
    still_open = alarms.c.closed.is_(None), alarms.c.cleared.is_(None)
    for point, kind in connection.execute(select(alarms.c.point, alarms.c.kind).where(*still_open)):
        open_alarms.setdefault(point, []).append(kind)
    now = time.time()
    for row in found:
        row["open_alarms"] = open_alarms.get(row["id"], [])
        if row["silent_at"] is None or row["silent_at"] < now:
            row |= {"state": "silent", "iso_zone": None}
    return found
