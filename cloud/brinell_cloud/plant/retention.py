"""Forgetting what is old. A recording that is labelled, uploaded, a baseline's or an alarm's is never removed."""

from sqlalchemy import func, select

from brinell.messages.samples import EARLIEST
from brinell_cloud.service import Service
from brinell_cloud.store.tables import points, readings, recordings

_DAY = 86_400


def forget_old(service: Service, now: float) -> None:
    settings = service.settings
    with service.db.read() as connection:
        names = list(connection.scalars(select(points.c.id)))
    oldest = now - settings.keep_readings_days * _DAY
    # A clock that is years behind must not make a new reading look old. One that was never set keeps it for good.
    expired = readings.c.time.between(EARLIEST, oldest) & (func.coalesce(readings.c.received, 0) < oldest)
    for point in names:  # A transaction each, so that gateways are never kept waiting for long.
        with service.db.write() as connection:
            connection.execute(readings.delete().where(readings.c.point == point, expired))
    expendable = (
        recordings.c.label.is_(None),
        recordings.c.alarm.is_(None),
        recordings.c.cause.in_(["routine", "request"]),
    )
    old = recordings.delete().where(
        *expendable, recordings.c.held_out.is_(None), recordings.c.received < now - settings.keep_waveforms_days * _DAY
    )
    with service.db.write() as connection:
        removed = list(connection.scalars(old.returning(recordings.c.id)))
    for recording in removed:
        service.waveform_path(recording).unlink(missing_ok=True)
