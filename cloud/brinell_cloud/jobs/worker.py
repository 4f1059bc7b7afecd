"""A worker: take a job, train, compare with the active version, and publish."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from brinell.errors import BrinellError
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model
from brinell_cloud.jobs import records
from brinell_cloud.jobs.dataset import Dataset, gather
from brinell_cloud.models import holdout, versions
from brinell_cloud.service import Service
from brinell_cloud.store.documents import JobProgress, VersionSettings
from brinell_cloud.store.tables import Job
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.settings import Progress

_HEARTBEAT_SECONDS = 0.5
_IDLE_SECONDS, _OUTAGE_SECONDS = 0.2, 2
log = logging.getLogger(__name__)


class _NotMineError(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping."""


def work(service: Service, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            if job := records.claim(service.db):
                run(service, job, stopping)
            else:
                stopping.wait(_IDLE_SECONDS)
        except OperationalError as error:  # The sweep will put the job back.
            log.warning("The database is not available: %s", str(error.orig).partition("\n")[0])
            stopping.wait(_OUTAGE_SECONDS)


def run(service: Service, job: Job, stopping: threading.Event) -> None:
    log.info("Training %s (job %s, attempt %d).", job.model, job.id, job.attempt)
    try:
        with _heartbeat(service, job, stopping) as progress:
            _train(service, job, progress)
    except _NotMineError:
        with service.db.write() as session:
            records.report(session, job, state="queued")
    except OperationalError:
        raise
    except Exception as error:
        is_expected = isinstance(error, BrinellError)
        log.error("Job %s failed: %s", job.id, error, exc_info=not is_expected)
        message = str(error) if is_expected else "An internal error; see the worker's log."
        with service.db.write() as session:
            records.report(session, job, state="failed", finished=time.time(), message=message)


def _train(service: Service, job: Job, progress: Progress) -> None:
    progress("Reading recordings", 0, 1, None)
    data = gather(service, job.request)
    settings = job.request.settings().model_copy(update={"window": data.window})
    bundle = train(data.training, settings, job.model, FeatureCache(service.settings.state_dir / "features"), progress)
    progress("Comparing on held-out recordings", 0, 1, None)
    _publish(service, job, bundle, data, VersionSettings(**dict(settings), points=job.request.points))


def _publish(service: Service, job: Job, bundle: Bundle, data: Dataset, settings: VersionSettings) -> None:
    with service.db.read() as session:
        active = versions.active_version(session, job.model)
    rival = versions.loaded(service, active.digest) if active else None
    comparison = holdout.compare(Model(bundle), rival, data.held_out, {example.specimen for example in data.training})
    with versions.changing(service) as session:
        activates, why = holdout.verdict(comparison)
        now_active = versions.active_version(session, job.model)
        if (now_active and now_active.version) != (active and active.version):
            activates, why = False, "It waits for you: the active version changed during the comparison."
        if not records.report(session, job):  # First, so that a stale worker uses up no version number.
            raise _NotMineError
        row = versions.add(service, session, job.model, bundle, job.created_by)
        row.job, row.settings, row.comparison = job.id, settings, comparison.model_copy(update={"verdict": why})
        row.recordings = {example.place: example.label for example in data.training}
        if activates:
            versions.set_active(session, job.model, row.version, f"{job.created_by} (by the comparison)")
        unused = "".join(f" {count} recording(s) were left out: {reason}." for reason, count in data.left_out.items())
        records.report(session, job, state="succeeded", finished=time.time(), version=row.version, message=why + unused)
    log.info("Trained %s version %d. %s", job.model, row.version, why)


@contextmanager
def _heartbeat(service: Service, job: Job, stopping: threading.Event) -> Iterator[Progress]:
    """A thread saves the progress, so that a long step does not look like a dead worker."""
    latest = JobProgress()
    ended, lost = threading.Event(), threading.Event()

    def progress(stage: str, done: int, total: int, best: float | None) -> None:
        nonlocal latest
        if lost.is_set() or stopping.is_set():
            raise _NotMineError
        fold, curves = latest.fold, latest.curves
        if best is not None:
            fold, _, search = stage.rpartition(": ")
            curves = curves if fold == latest.fold else {}
            curves = curves | {search: [*curves.get(search, []), best]}
        latest = JobProgress(stage=stage, done=done, total=total, fold=fold, curves=curves)

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_SECONDS):
            try:
                with service.db.write() as session:
                    if not records.report(session, job, progress=latest):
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
