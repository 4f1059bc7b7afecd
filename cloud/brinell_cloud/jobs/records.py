"""A job's row, from the request to its end. An attempt number fences off a worker that was given up on."""

import time
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, func, select

from brinell.errors import validated
from brinell.messages.topics import Name
from brinell.messages.uplink import DEFAULT_MODEL, MAX_POINTS, Text
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.jobs.queue import deliver
from brinell_cloud.service import Service
from brinell_cloud.store.database import Database, Row, one, page, rows
from brinell_cloud.store.tables import jobs, models, recordings, versions
from brinell_cloud.training.recipes import recipe_for
from brinell_cloud.training.settings import Split, TrainingSettings

MAX_ATTEMPTS = 10
MAX_WAITING = 20
UNFINISHED = ("queued", "running")


class JobRequest(BaseModel):
    """What is left out stays as in the model's active version."""

    model_config = ConfigDict(extra="forbid")

    model: Name = DEFAULT_MODEL
    method: Text | None = None
    window: int | None = None
    split: Split | None = None
    seed: int = 0
    options: dict[Text, bool | int | float | Text] | None = Field(None, max_length=20)
    points: list[Name] | None = Field(None, max_length=MAX_POINTS)
    """Train on the recordings of these points only."""

    def settings(self) -> TrainingSettings:
        return validated(TrainingSettings, **self.model_dump(exclude={"model", "points"}, exclude_none=True))


def start(service: Service, request: JobRequest, actor: str) -> Row:
    job = uuid4().hex
    with service.db.write() as connection:
        request = _inherit(connection, request)
        recipe_for(request.settings())
        if connection.scalar(select(func.count(recordings.c.label.distinct()))) < 2:  # type: ignore[operator]
            raise ConflictError(
                "training needs recordings of two labels or more; label some, or close an alarm with its finding"
            )
        if connection.scalar(select(func.count()).where(jobs.c.state == "queued")) >= MAX_WAITING:  # type: ignore[operator]
            raise ConflictError(f"{MAX_WAITING} jobs are waiting already; check that a worker runs")
        now, asked = time.time(), request.model_dump(exclude_none=True)
        connection.execute(
            jobs.insert().values(
                id=job,
                model=request.model,
                state="queued",
                request=asked,
                created=now,
                created_by=actor,
                attempt=0,
                heartbeat=now,
            )
        )
        audit.record(connection, actor, "training.start", job, **asked)
    deliver(service.queue, job)
    return get(service.db, job)


def get(db: Database, job: str) -> Row:
    with db.read() as connection:
        return one(connection, jobs, "training job", id=job)


def listed(db: Database, limit: int, offset: int) -> Row:
    with db.read() as connection:
        return page(connection, select(jobs).order_by(jobs.c.created.desc(), jobs.c.id), limit, offset)


def cancel(db: Database, job: str, actor: str) -> Row:
    """A running worker learns of it at its next heartbeat."""
    with db.write() as connection:
        if (state := one(connection, jobs, "training job", id=job, lock=True)["state"]) not in UNFINISHED:
            raise ConflictError(f"the job has ended already: {state}")
        connection.execute(jobs.update().filter_by(id=job).values(state="cancelled", finished=time.time()))
        audit.record(connection, actor, "training.cancel", job)
    return get(db, job)


def claim(db: Database, job: str) -> Row | None:
    """None if it was delivered twice, or cancelled."""
    take = (
        jobs.update()
        .filter_by(id=job, state="queued")
        .values(state="running", attempt=jobs.c.attempt + 1, heartbeat=time.time())
    )
    with db.write() as connection:
        return next(iter(rows(connection, take.returning(jobs))), None)


def update(connection: Connection, job: Row, **values: Any) -> bool:
    """Whether the job is still this attempt's."""
    mine = jobs.update().filter_by(id=job["id"], attempt=job["attempt"], state="running")
    return bool(connection.execute(mine.values(heartbeat=time.time(), **values)).rowcount)


def sweep(service: Service, now: float) -> None:
    """Deliver again every job that has been silent too long, whether its worker died or the queue lost it."""
    lapsed = jobs.c.state.in_(UNFINISHED), jobs.c.heartbeat < now - service.settings.job_lapse_seconds
    with service.db.write() as connection:
        message = f"Its worker died {MAX_ATTEMPTS} times; the machine may be out of memory."
        connection.execute(
            jobs.update()
            .where(*lapsed, jobs.c.attempt >= MAX_ATTEMPTS)
            .values(state="failed", finished=now, message=message)
        )
        due = list(
            connection.scalars(jobs.update().where(*lapsed).values(state="queued", heartbeat=now).returning(jobs.c.id))
        )
    for job in due:
        deliver(service.queue, job)


def _inherit(connection: Connection, request: JobRequest) -> JobRequest:
    active = (versions.c.model == models.c.name, versions.c.version == models.c.active, models.c.name == request.model)
    if not (found := rows(connection, select(versions.c.card, versions.c.settings).where(*active))):
        return request
    card, settings = found[0]["card"], found[0]["settings"] or {}
    kept = {"method": card["method"], "window": card["window"], "points": settings.get("points")}
    if request.method in (None, card["method"]):
        kept["options"] = settings.get("options")
    return JobRequest(**kept | request.model_dump(exclude_none=True))
