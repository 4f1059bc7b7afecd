"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alarms",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("raised", sa.Double, nullable=False),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("point", sa.String),
        sa.Column("gateway", sa.String),
        sa.Column("fault", sa.String),
        sa.Column("acknowledged_by", sa.String),
        sa.Column("closed_by", sa.String),
        sa.Column("finding", sa.String),
        sa.Column("cleared", sa.Double),
        sa.Column("acknowledged", sa.Double),
        sa.Column("closed", sa.Double),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alarms_closed", "alarms", ["closed"])
    op.create_index("ix_alarms_point", "alarms", ["point"])
    op.create_index("ix_alarms_raised", "alarms", ["raised"])
    op.create_table(
        "audit",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("actor", sa.String, nullable=False),
        sa.Column("action", sa.String, nullable=False),
        sa.Column("subject", sa.String, nullable=False),
        sa.Column("detail", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_audit_time", "audit", ["time"])
    op.create_table(
        "comments",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("alarm", sa.String, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("author", sa.String, nullable=False),
        sa.Column("text", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_comments_alarm", "comments", ["alarm"])
    op.create_table(
        "gateways",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("last_seen", sa.Double),
        sa.Column("status", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("heartbeat", sa.Double, nullable=False),
        sa.Column("progress", sa.JSON),
        sa.Column("finished", sa.Double),
        sa.Column("message", sa.String),
        sa.Column("version", sa.Integer),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_jobs_state", "jobs", ["state"])
    op.create_table(
        "models",
        sa.Column("name", sa.String, autoincrement=False, nullable=False),
        sa.Column("newest", sa.Integer, nullable=False),
        sa.Column("active", sa.Integer),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "notifications",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("target", sa.String, nullable=False),
        sa.Column("title", sa.String, nullable=False),
        sa.Column("body", sa.String, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_notifications_due", "notifications", ["due"])
    op.create_table(
        "pins",
        sa.Column("model", sa.String, autoincrement=False, nullable=False),
        sa.Column("gateway", sa.String, autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("model", "gateway"),
    )
    op.create_table(
        "points",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("gateway", sa.String),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("repairs", sa.Integer, nullable=False),
        sa.Column("captures", sa.Integer, nullable=False),
        sa.Column("state", sa.String),
        sa.Column("fault", sa.String),
        sa.Column("iso_zone", sa.String),
        sa.Column("last_seen", sa.Double),
        sa.Column("silent_at", sa.Double),
        sa.Column("repaired", sa.Double),
        sa.Column("diagnosis", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_points_gateway", "points", ["gateway"])
    op.create_table(
        "readings",
        sa.Column("point", sa.String, autoincrement=False, nullable=False),
        sa.Column("time", sa.Double, autoincrement=False, nullable=False),
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("diagnoses", sa.Integer, nullable=False),
        sa.Column("fault", sa.String),
        sa.Column("unit", sa.String),
        sa.Column("iso_zone", sa.String),
        sa.Column("rpm", sa.Double),
        sa.Column("rms", sa.Double),
        sa.Column("peak", sa.Double),
        sa.Column("kurtosis", sa.Double),
        sa.Column("velocity_rms", sa.Double),
        sa.Column("inner_race", sa.Double),
        sa.Column("outer_race", sa.Double),
        sa.Column("ball", sa.Double),
        sa.Column("cage", sa.Double),
        sa.PrimaryKeyConstraint("point", "time", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "recordings",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("received", sa.Double, nullable=False),
        sa.Column("cause", sa.String, nullable=False),
        sa.Column("sample_rate", sa.Double, nullable=False),
        sa.Column("channels", sa.JSON, nullable=False),
        sa.Column("samples", sa.Integer, nullable=False),
        sa.Column("point", sa.String),
        sa.Column("name", sa.String),
        sa.Column("unit", sa.String),
        sa.Column("bearing", sa.String),
        sa.Column("machine_class", sa.String),
        sa.Column("specimen", sa.String),
        sa.Column("condition", sa.String),
        sa.Column("state", sa.String),
        sa.Column("fault", sa.String),
        sa.Column("labelled_by", sa.String),
        sa.Column("rpm", sa.Double),
        sa.Column("alarm", sa.String),
        sa.Column("label", sa.String),
        sa.Column("held_out", sa.Boolean()),
        sa.Column("diagnosis", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_recordings_alarm", "recordings", ["alarm"])
    op.create_index("ix_recordings_label", "recordings", ["label"])
    op.create_index("ix_recordings_received", "recordings", ["received"])
    op.create_index("recordings_by_point", "recordings", ["point", "time"])
    op.create_index("recordings_by_time", "recordings", ["time"])
    op.create_table(
        "revision",
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.String, autoincrement=False, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("role", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("gateway", sa.String),
        sa.Column("parent", sa.String),
        sa.Column("expires", sa.Double),
        sa.Column("revoked", sa.Double),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "versions",
        sa.Column("model", sa.String, autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("card", sa.JSON, nullable=False),
        sa.Column("job", sa.String),
        sa.Column("replaced", sa.Integer),
        sa.Column("settings", sa.JSON),
        sa.Column("recordings", sa.JSON),
        sa.Column("comparison", sa.JSON),
        sa.PrimaryKeyConstraint("model", "version"),
    )
    op.execute("INSERT INTO revision (id, value) VALUES (1, 0)")
