"""A worker: take a job, train, compare with the active version, and publish."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from brinell.errors import BrinellError
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model
from brinell_cloud.jobs import records
from brinell_cloud.jobs.dataset import Dataset, gather
from brinell_cloud.jobs.queue import receive
from brinell_cloud.models import holdout, versions
from brinell_cloud.service import Service
from brinell_cloud.store.database import Row
from brinell_cloud.store.tables import models
from brinell_cloud.store.tables import versions as version_rows
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.settings import Progress

_HEARTBEAT_SECONDS = 0.5
log = logging.getLogger(__name__)


class _NotMineError(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping."""


def work(service: Service, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            if (key := receive(service.queue)) and (job := records.claim(service.db, key)):
                run(service, job, stopping)
            elif not key:
                stopping.wait(0.2)
        except OperationalError as error:  # The sweep will deliver the job again.
            log.warning("The database is not available: %s", str(error.orig).partition("\n")[0])
            stopping.wait(2)


def run(service: Service, job: Row, stopping: threading.Event) -> None:
    log.info("Training %s (job %s, attempt %d).", job["model"], job["id"], job["attempt"])
    request = records.JobRequest(**job["request"])
    try:
        with _heartbeat(service, job, stopping) as progress:
            progress("Reading recordings", 0, 1, None)
            data = gather(service, request)
            settings = request.settings().model_copy(update={"window": data.window})
            bundle = train(
                data.training, settings, request.model, FeatureCache(service.settings.state_dir / "features"), progress
            )
            progress("Comparing on held-out recordings", 0, 1, None)
            _publish(service, job, bundle, data, settings.model_dump() | {"points": request.points})
        return
    except _NotMineError:
        ending: Row = {"state": "queued"}
    except OperationalError:
        raise
    except Exception as error:
        expected = isinstance(error, BrinellError)
        log.error("Job %s failed: %s", job["id"], error, exc_info=not expected)
        ending = {
            "state": "failed",
            "finished": time.time(),
            "message": str(error) if expected else "An internal error; see the worker's log.",
        }
    with service.db.write() as connection:
        records.update(connection, job, **ending)


def _publish(service: Service, job: Row, bundle: Bundle, data: Dataset, settings: Row) -> None:
    model = job["model"]
    is_active = (models.c.name == model, version_rows.c.model == model, version_rows.c.version == models.c.active)
    active = select(version_rows.c.digest).where(*is_active)
    with service.db.read() as connection:
        digest = connection.scalar(active)
    rival = versions.loaded(service, digest) if digest else None
    comparison = holdout.compare(Model(bundle), rival, data.held_out, {example.specimen for example in data.training})
    with versions.changing(service) as connection:
        activates, why = holdout.verdict(comparison)
        if connection.scalar(active) != digest:
            activates, why = False, "It waits for you: the active version changed during the comparison."
        if not records.update(connection, job):  # First, so that a stale worker uses up no version number.
            raise _NotMineError
        trained_on = {example.place: example.label for example in data.training}
        version = versions.add(
            service,
            connection,
            model,
            bundle,
            job["created_by"],
            job=job["id"],
            settings=settings,
            recordings=trained_on,
            comparison=comparison | {"verdict": why},
        )
        if activates:
            versions.set_active(connection, model, version, f"{job['created_by']} (by the comparison)")
        unused = "".join(f" {count} recording(s) were left out: {reason}." for reason, count in data.left_out.items())
        records.update(connection, job, state="succeeded", finished=time.time(), version=version, message=why + unused)
    log.info("Trained %s version %d. %s", model, version, why)


@contextmanager
def _heartbeat(service: Service, job: Row, stopping: threading.Event) -> Iterator[Progress]:
    """A thread saves the progress, so that a long step does not look like a dead worker."""
    latest: Row = {"curves": {}}
    ended, lost = threading.Event(), threading.Event()

    def progress(stage: str, done: int, total: int, best: float | None) -> None:
        nonlocal latest
        if lost.is_set() or stopping.is_set():
            raise _NotMineError
        fold, _, search = stage.rpartition(": ")
        curves = dict(latest["curves"])
        if best is not None:
            curves = curves if fold == latest.get("fold") else {}
            curves[search] = [*curves.get(search, []), best]
        latest = {
            "stage": stage,
            "done": done,
            "total": total,
            "curves": curves,
            "fold": latest.get("fold") if best is None else fold,
        }

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_SECONDS):
            try:
                with service.db.write() as connection:
                    if not records.update(connection, job, progress=latest):
                        lost.set()
            except OperationalError:
                continue

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        ended.set()
        thread.join()
