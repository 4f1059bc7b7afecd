"""Forgetting what is old. A recording that is labelled, uploaded, a baseline's or an alarm's is never removed."""

from sqlalchemy import delete, func, select

from brinell.fields import DAY
from brinell.messages.samples import EARLIEST
from brinell_cloud.plant.trends import forget_orphans
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Evidence, Point, Reading, Recording


def forget_old(service: Service, now: float) -> None:
    settings = service.settings
    with service.db.read() as session:
        names = session.scalars(select(Point.id)).all()
    oldest = now - settings.keep_readings_days * DAY
    # A clock that is years behind must not make a new reading look old. One that was never set keeps it for good.
    expired = Reading.time.between(EARLIEST, oldest) & (func.coalesce(Reading.received, 0) < oldest)
    for point in names:  # A transaction each, so that gateways are never kept waiting for long.
        with service.db.write() as session:
            session.connection().execute(delete(Reading).where(Reading.point == point, expired))
            forget_orphans(session, point, oldest)
    expendable = delete(Recording).where(
        Recording.label.is_(None),
        Recording.held_out.is_(None),
        Recording.id.not_in(select(Evidence.recording)),
        Recording.cause.in_(["routine", "request"]),
        Recording.received < now - settings.keep_waveforms_days * DAY,
    )
    with service.db.write() as session:
        removed = session.scalars(expendable.returning(Recording.id)).all()
    for recording in removed:
        service.waveform_path(recording).unlink(missing_ok=True)
