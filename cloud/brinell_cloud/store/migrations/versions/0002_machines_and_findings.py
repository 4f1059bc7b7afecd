"""From release 0.1.0: people, machines and areas as records, alarms by condition, modes by name, and foreign keys.

It imports nothing of Brinell, so that it stays as it is when that changes.
"""

import re
import time
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"

_JSON = sa.JSON(none_as_null=True)
_SEARCHABLE_JSON = sa.JSON().with_variant(postgresql.JSONB(), "postgresql")
_PERSON = "people.name"
_NAMED_PEOPLE = {
    "alarms": ("acknowledged_by", "closed_by"),
    "comments": ("author",),
    "jobs": ("created_by",),
    "versions": ("created_by",),
}
_REFERENCES = {
    "tokens": {"person": _PERSON, "gateway": "gateways.id", "parent": "tokens.id"},
    "points": {"gateway": "gateways.id", "machine_id": "machines.id"},
    "alarms": {"point": "points.id", "gateway": "gateways.id"}
    | dict.fromkeys(("acknowledged_by", "closed_by", "shelved_by", "owner"), _PERSON),
    "comments": {"alarm": "alarms.id", "author": _PERSON},
    "recordings": {"point": "points.id"},
    "jobs": {"created_by": _PERSON},
    "versions": {"model": "models.name", "created_by": _PERSON, "job": "jobs.id"},
    "pins": {"gateway": "gateways.id"},
}
_DROPPED = {"points": "settings", "recordings": "alarm"}
_LEVELS = ("rpm", "rms", "peak", "kurtosis", "velocity_rms")
_PARTS = ("inner_race", "outer_race", "ball", "cage")


def upgrade() -> None:
    _people()
    _gateways()
    _machines()
    _alarms()
    _recordings()
    _labels()
    _readings()
    _foreign_keys()
    _visits()
    _accounts()
    _messages()
    op.drop_table("revision")


def _add(table: str, kind: Any, *names: str, **options: Any) -> None:
    for name in names:
        op.add_column(table, sa.Column(name, kind, **options))


def _reference(table: str, column: str, target: str, **options: Any) -> sa.Column:
    cascade = "CASCADE" if target in ("areas.name", _PERSON) else None
    return sa.Column(column, sa.String, sa.ForeignKey(target, name=f"fk_{table}_{column}", onupdate=cascade), **options)


def _people() -> None:
    op.create_table(
        "people", sa.Column("name", sa.String, primary_key=True), sa.Column("created", sa.Double, nullable=False)
    )
    _add("tokens", sa.String, "person")
    op.execute("UPDATE tokens SET person = name WHERE role != 'gateway'")
    op.execute("INSERT INTO people SELECT person, min(created) FROM tokens WHERE person IS NOT NULL GROUP BY person")
    for table, columns in _NAMED_PEOPLE.items():
        for column in columns:
            op.execute(
                f"INSERT INTO people SELECT DISTINCT {column}, {time.time()} FROM {table} "
                f"WHERE {column} IS NOT NULL AND {column} NOT IN (SELECT name FROM people)"
            )


def _gateways() -> None:
    _add("gateways", sa.Integer, "protocol")
    _add("gateways", sa.BigInteger, "revision", nullable=False, server_default="0")
    _add("gateways", sa.BigInteger, "followed")
    _add("gateways", sa.Double, "retired")
    op.execute("UPDATE gateways SET protocol = 1 WHERE last_seen IS NOT NULL")
    op.create_table(
        "former_gateways",
        _reference("former_gateways", "gateway", "gateways.id", primary_key=True),
        _reference("former_gateways", "point", "points.id", primary_key=True),
    )


def _machines() -> None:
    """Each name that points gave as their machine becomes one."""
    op.create_table("areas", sa.Column("name", sa.String, primary_key=True))
    machines = op.create_table(
        "machines",
        sa.Column("id", sa.String, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("name", "words", "criticality")),
        _reference("machines", "area", "areas.name"),
        sa.Column("address", sa.String, unique=True),
        sa.Column("description", _JSON, nullable=False),
        sa.Column("retired", sa.Double),
    )
    _add("points", sa.String, "name", "machine_id", "model", "level", "own_level", "modes")
    _add("points", sa.String, "words", nullable=False, server_default="")
    _add("points", _JSON, "nameplate", "life")
    _add("points", sa.Boolean, "unchanged")
    _add("points", sa.Double, "retired", "accepted", "capture_asked", "summarised", "size", "score")
    op.execute(
        "UPDATE points SET modes = fault, own_level = "
        "CASE WHEN iso_zone = 'D' THEN 'act' WHEN iso_zone = 'C' OR fault IS NOT NULL THEN 'plan' END"
    )
    op.create_index("ix_points_machine_id", "points", ["machine_id"])
    connection, ids = op.get_bind(), dict[str, str]()
    points = sa.Table("points", sa.MetaData(), autoload_with=connection)
    for point, settings in connection.execute(sa.select(points.c.id, points.c.settings)).all():
        name, machine, model = (settings.pop(key) for key in ("name", "machine", "model"))
        if machine and machine not in ids:
            ids[machine] = uuid4().hex
            named = {"name": machine, "address": f"\n{machine}", "words": machine.casefold()}
            connection.execute(machines.insert().values(id=ids[machine], criticality="medium", description={}, **named))
        changes = {"name": name, "words": f"{point} {name or ''}".casefold(), "machine_id": ids.get(machine)}
        connection.execute(points.update().filter_by(id=point).values(nameplate=settings, model=model, **changes))


def _alarms() -> None:
    _add("alarms", sa.String, "component", "shelved_by", "owner", "work_order", "news")
    _add("alarms", _JSON, "due")
    op.create_index("ix_alarms_news", "alarms", ["news"])
    _add("alarms", sa.String, "condition_key", nullable=False, server_default="")
    _add("alarms", sa.String, "level", nullable=False, server_default="plan")
    _add("alarms", sa.Integer, "repairs")
    _add("alarms", sa.Double, "ended", "shelved_until", "rose")
    op.create_index("ix_alarms_shelved_until", "alarms", ["shelved_until"])
    op.execute("UPDATE alarms SET component = 'bearing' WHERE fault IS NOT NULL")
    op.execute("UPDATE alarms SET condition_key = kind || '/' || coalesce(component, '') || '/' || coalesce(fault, '')")
    op.execute("UPDATE alarms SET level = 'act' WHERE kind = 'severity'")
    # A closed alarm could be renamed afterwards, so nobody knows what its closer saw. What still lasts opens anew.
    op.execute("UPDATE alarms SET ended = coalesce(cleared, closed) WHERE kind NOT IN ('silence', 'offline')")
    op.execute("UPDATE alarms SET ended = cleared WHERE kind IN ('silence', 'offline')")
    # Of an alarm that a wiped gateway doubled, the later one goes on.
    later = (
        "SELECT min(later.raised) FROM alarms AS later WHERE later.ended IS NULL AND later.point = alarms.point "
        "AND later.condition_key = alarms.condition_key AND (later.raised, later.id) > (alarms.raised, alarms.id)"
    )
    op.execute(f"UPDATE alarms SET cleared = ({later}) WHERE ended IS NULL")
    op.execute("UPDATE alarms SET ended = cleared WHERE ended IS NULL")
    # Its first recording tells the specimen, as <point>#<repairs + 1>. One that goes on is the present specimen's.
    op.execute("UPDATE alarms SET repairs = (SELECT repairs FROM points WHERE points.id = alarms.point)")
    connection = op.get_bind()
    firsts = "SELECT alarm, point, specimen FROM recordings WHERE alarm IS NOT NULL ORDER BY received DESC"
    for alarm, (point, specimen) in {row[0]: row[1:] for row in connection.exec_driver_sql(firsts)}.items():
        if (number := (specimen or "").removeprefix(f"{point}#")).isdecimal() and len(number) < 10:
            update = sa.text("UPDATE alarms SET repairs = :repairs WHERE id = :alarm AND ended IS NOT NULL")
            connection.execute(update, {"repairs": int(number) - 1, "alarm": alarm})


def _recordings() -> None:
    _add("recordings", _JSON, "speed", "place")
    op.create_table(
        "evidence",
        _reference("evidence", "alarm", "alarms.id", primary_key=True),
        sa.Column("recording", sa.String, primary_key=True, index=True),
    )
    op.execute("INSERT INTO evidence SELECT alarm, id FROM recordings WHERE alarm IN (SELECT id FROM alarms)")
    # Retention must go on sparing those whose alarm never arrived.
    op.execute(
        "UPDATE recordings SET cause = 'alarm' WHERE alarm IS NOT NULL AND id NOT IN (SELECT recording FROM evidence)"
    )
    op.drop_index("ix_recordings_alarm", "recordings")


def _labels() -> None:
    """Spellings of one label become its commonest. One that stands for another fault says so in its name."""
    _add("recordings", sa.String, "flaw")
    _add("jobs", _JSON, "left_out")
    connection, spellings = op.get_bind(), dict[str, list[tuple[str, str | None]]]()
    each = "SELECT label, max(fault) FROM recordings WHERE label IS NOT NULL GROUP BY label"
    for label, fault in connection.exec_driver_sql(f"{each} ORDER BY count(*) DESC, label").all():
        spellings.setdefault(re.sub(r"[\s_-]+", " ", label.casefold()), []).append((label, fault))
    rewrite = sa.text("UPDATE recordings SET label = :name, fault = :fault WHERE label = :label")
    for group in (group for group in spellings.values() if len(group) > 1):
        commonest, usual = group[0][0], next((fault for _, fault in group if fault), None)
        for label, fault in group:
            name = commonest if fault in (None, usual) else f"{commonest[:85]} ({fault})"
            connection.execute(rewrite, {"name": name, "fault": fault or usual, "label": label})


def _readings() -> None:
    """Copied in one pass, since this is by far the largest table."""
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    op.rename_table("readings", "old_readings")
    if not is_sqlite:
        op.execute("ALTER INDEX readings_pkey RENAME TO old_readings_pkey")
    _trended(
        "readings",
        sa.Column("state", sa.String, nullable=False),
        sa.Column("diagnoses", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String) for name in ("fault", "iso_zone", "level")),
        sa.Column("received", sa.Double),
    )
    _trended("summaries")
    kept = ", ".join(("point", "time", "id", "state", "diagnoses", "fault", "unit", "iso_zone", *_LEVELS))
    pairs = ", ".join(f"'{part}', {part}" for part in _PARTS)
    scores = (
        f"json_patch('{{}}', json_object({pairs}))" if is_sqlite else f"jsonb_strip_nulls(jsonb_build_object({pairs}))"
    )
    op.execute(f"INSERT INTO readings ({kept}, scores, axes) SELECT {kept}, {scores}, '[]' FROM old_readings")
    op.drop_table("old_readings")


def _trended(table: str, *own: sa.Column) -> None:
    op.create_table(
        table,
        _reference(table, "point", "points.id", primary_key=True),
        sa.Column("time", sa.Double, primary_key=True),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *own,
        sa.Column("unit", sa.String),
        *(sa.Column(name, sa.Double) for name in (*_LEVELS, "load", "temperature")),
        sa.Column("sizes", _SEARCHABLE_JSON),
        sa.Column("scores", _SEARCHABLE_JSON, nullable=False),
        sa.Column("axes", _SEARCHABLE_JSON, nullable=False),
        sqlite_with_rowid=False,
    )


def _foreign_keys() -> None:
    for table, references in _REFERENCES.items():
        with op.batch_alter_table(table) as batch:
            for column, target in references.items():
                other, key = target.split(".")
                options: dict[str, Any] = {"onupdate": "CASCADE"} if target == _PERSON else {}
                options |= {"deferrable": True, "initially": "DEFERRED"} if other == table else {}
                batch.create_foreign_key(f"fk_{table}_{column}", other, [column], [key], **options)
            if table == "pins":
                batch.create_foreign_key("fk_pins_model", "versions", ["model", "version"], ["model", "version"])
            if table in _DROPPED:
                batch.drop_column(_DROPPED[table])
    is_live = sa.text("ended IS NULL")
    op.create_index(
        "one_live_alarm",
        "alarms",
        ["point", "condition_key"],
        unique=True,
        sqlite_where=is_live,
        postgresql_where=is_live,
    )


def _visits() -> None:
    op.create_table(
        "visits",
        _reference("visits", "point", "points.id", primary_key=True),
        sa.Column("time", sa.Double, primary_key=True),
        _reference("visits", "recording", "recordings.id", primary_key=True, index=True),
        *(sa.Column(name, sa.Double) for name in ("rpm", "load", "temperature")),
    )


def _accounts() -> None:
    _add("people", sa.String, "role", "password")
    _add("tokens", sa.Double, "last_used")
    op.create_index("ix_audit_subject", "audit", ["subject"])
    op.create_table(
        "invitations",
        sa.Column("digest", sa.String, primary_key=True),
        _reference("invitations", "person", _PERSON),
        sa.Column("created_by", sa.String),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.String, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("name", "address")),
        sa.Column("time", sa.Double, nullable=False),
    )


def _messages() -> None:
    _add("notifications", sa.Double, "created", nullable=False, server_default="0")
    _add("notifications", sa.String, "alarm")
    _add("notifications", _JSON, "fields")
    op.create_index("ix_notifications_alarm", "notifications", ["alarm"])
    op.create_table(
        "site",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("address", sa.String),
        sa.Column("schedule", _JSON),
        sa.Column("reported", sa.Double),
    )
