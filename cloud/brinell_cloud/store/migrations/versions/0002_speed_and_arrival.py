"""A recording keeps its speed profile, and a reading the time at which it arrived."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("recordings", sa.Column("speed", sa.JSON(none_as_null=True)))
    op.add_column("readings", sa.Column("received", sa.Double))
