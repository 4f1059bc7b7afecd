"""A job's row, from the request to its end. An attempt number fences off a worker that was given up on."""

import time
from typing import Any
from uuid import uuid4

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, undefer

from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.models.versions import standing_version
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database
from brinell_cloud.store.documents import JobRequest
from brinell_cloud.store.queries import Page, count, one, page
from brinell_cloud.store.tables import Job, Recording

MAX_ATTEMPTS = 10
MAX_WAITING = 20
UNFINISHED = ("queued", "running")


def start(db: Database, request: JobRequest, actor: str) -> Job:
    from brinell_cloud.training.recipes import recipe_for  # Only here, so that the server starts without scikit-learn.

    key, now = uuid4().hex, time.time()
    with db.write() as session:
        request = _inherit(session, request)
        recipe_for(request.settings())
        if session.execute(select(func.count(Recording.label.distinct()))).scalar_one() < 2:
            raise ConflictError(
                "training needs recordings of two labels or more; label some, or close an alarm with its finding"
            )
        if count(session, select(Job).filter_by(state="queued")) >= MAX_WAITING:
            raise ConflictError(f"{MAX_WAITING} jobs are waiting already; check that a worker runs")
        session.add(
            Job(
                id=key,
                model=request.model,
                state="queued",
                request=request,
                created=now,
                created_by=actor,
                attempt=0,
                heartbeat=now,
            )
        )
        audit.record(session, actor, "training.start", key, **request.model_dump(exclude_none=True))
    return get(db, key)


def get(db: Database, job: str) -> Job:
    with db.read() as session:
        return one(session, Job, job, options=[undefer(Job.left_out)])


def listed(db: Database, limit: int, offset: int) -> Page[Job]:
    with db.read() as session:
        return page(session, select(Job).order_by(Job.created.desc(), Job.id), limit, offset)


def cancel(db: Database, job: str, actor: str) -> Job:
    """A running worker learns of it at its next heartbeat."""
    stop = update(Job).where(Job.id == job, Job.state.in_(UNFINISHED)).values(state="cancelled", finished=time.time())
    with db.write() as session:
        if not session.scalar(stop.returning(Job.id)):
            raise ConflictError(f"the job has ended already: {one(session, Job, job).state}")
        audit.record(session, actor, "training.cancel", job)
    return get(db, job)


def claim(db: Database) -> Job | None:
    """The oldest that waits. None too if another worker was quicker."""
    with db.read() as session:  # So that an idle worker takes no lock.
        oldest = session.scalar(select(Job.id).filter_by(state="queued").order_by(Job.created).limit(1))
    if not oldest:
        return None
    take = update(Job).filter_by(id=oldest, state="queued")
    with db.write() as session:
        return session.scalar(
            take.values(state="running", attempt=Job.attempt + 1, heartbeat=time.time()).returning(Job)
        )


def report(session: Session, job: Job, **values: Any) -> bool:
    """A heartbeat, with any changes. Returns whether the job is still this attempt's."""
    mine = update(Job).filter_by(id=job.id, attempt=job.attempt, state="running")
    return session.scalar(mine.values(heartbeat=time.time(), **values).returning(Job.id)) is not None


def sweep(service: Service, now: float) -> None:
    """Put back every job whose worker has been silent too long."""
    lapsed = update(Job).where(Job.state == "running", Job.heartbeat < now - service.settings.job_lapse_seconds)
    message = f"Its worker died {MAX_ATTEMPTS} times; the machine may be out of memory."
    with service.db.write() as session:
        session.execute(lapsed.where(Job.attempt >= MAX_ATTEMPTS).values(state="failed", finished=now, message=message))
        session.execute(lapsed.values(state="queued"))


def _inherit(session: Session, request: JobRequest) -> JobRequest:
    """The kind of sensor and the window are left to the selection, which knows whether they still work."""
    if not (standing := standing_version(session, request.model)):
        return request
    card, settings = standing.card, standing.settings
    kept = JobRequest(method=card.method, points=settings.points if settings else None)
    if settings and request.method in (None, card.method):
        kept.options = settings.options
    return kept.model_copy(update=request.model_dump(exclude_none=True))
