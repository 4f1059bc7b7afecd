"""The tables. Times are seconds since 1970. A change here needs a migration."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, MetaData, String, Table

metadata = MetaData()


def _key(name: str, kind: Any = String) -> Column:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _needed(name: str, kind: Any = String, **options: Any) -> Column:
    return Column(name, kind, nullable=False, **options)


def _optional(kind: Any, names: str) -> list[Column]:
    return [Column(name, kind) for name in names.split()]


_Json = JSON(none_as_null=True)

# One row. It rises with every change that gateways must follow.
revision = Table("revision", metadata, _key("id", Integer), _needed("value", BigInteger))

tokens = Table(
    "tokens", metadata, _key("id"), _needed("digest", unique=True), _needed("name"), _needed("role"),
    _needed("created", Double), *_optional(String, "gateway parent"), *_optional(Double, "expires revoked"),
)  # fmt: skip

audit = Table(
    "audit", metadata, _key("id"), _needed("time", Double, index=True), _needed("actor"), _needed("action"),
    _needed("subject"), Column("detail", _Json),
)  # fmt: skip

gateways = Table(
    "gateways", metadata, _key("id"), _needed("created", Double), Column("last_seen", Double), Column("status", _Json)
)

points = Table(
    "points", metadata, _key("id"), Column("gateway", String, index=True), _needed("settings", _Json),
    _needed("repairs", Integer, default=0), _needed("captures", Integer, default=0),
    *_optional(String, "state fault iso_zone"), *_optional(Double, "last_seen silent_at repaired"),
    Column("diagnosis", _Json),
)  # fmt: skip

readings = Table(
    "readings", metadata, _key("point"), _key("time", Double), _key("id", BigInteger), _needed("state"),
    _needed("diagnoses", Integer), *_optional(String, "fault unit iso_zone"),
    *_optional(Double, "rpm rms peak kurtosis velocity_rms inner_race outer_race ball cage received"),
    sqlite_with_rowid=False,
)  # fmt: skip

alarms = Table(
    "alarms", metadata, _key("id"), _needed("kind"), _needed("raised", Double, index=True), _needed("reason"),
    Column("point", String, index=True), *_optional(String, "gateway fault acknowledged_by closed_by finding"),
    *_optional(Double, "cleared acknowledged"), Column("closed", Double, index=True),
)  # fmt: skip

comments = Table(
    "comments", metadata, _key("id"), _needed("alarm", index=True), _needed("time", Double),
    _needed("author"), _needed("text"),
)  # fmt: skip

recordings = Table(
    "recordings", metadata, _key("id"), _needed("time", Double), _needed("received", Double, index=True),
    _needed("cause"), _needed("sample_rate", Double), _needed("channels", _Json), _needed("samples", Integer),
    *_optional(String, "point name unit bearing machine_class specimen condition state fault labelled_by"),
    Column("rpm", Double), Column("alarm", String, index=True), Column("label", String, index=True),
    Column("held_out", Boolean), Column("diagnosis", _Json), Column("speed", _Json),
    Index("recordings_by_point", "point", "time"), Index("recordings_by_time", "time"),
)  # fmt: skip

models = Table("models", metadata, _key("name"), _needed("newest", Integer), Column("active", Integer))

versions = Table(
    "versions", metadata, _key("model"), _key("version", Integer), _needed("digest"), _needed("created", Double),
    _needed("created_by"), _needed("card", _Json), Column("job", String), Column("replaced", Integer),
    *_optional(_Json, "settings recordings comparison"),
)  # fmt: skip

pins = Table("pins", metadata, _key("model"), _key("gateway"), _needed("version", Integer))

jobs = Table(
    "jobs", metadata, _key("id"), _needed("model"), _needed("state", index=True), _needed("request", _Json),
    _needed("created", Double), _needed("created_by"), _needed("attempt", Integer), _needed("heartbeat", Double),
    Column("progress", _Json), Column("finished", Double), Column("message", String), Column("version", Integer),
)  # fmt: skip

notifications = Table(
    "notifications", metadata, _key("id"), _needed("target"), _needed("title"), _needed("body"),
    _needed("attempts", Integer), _needed("due", Double, index=True),
)  # fmt: skip
