"""A worker: take a job, train, compare with the active version, and publish."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from brinell.errors import BrinellError, InputError
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model
from brinell_cloud.jobs import activation, dataset, records
from brinell_cloud.jobs.comparison import compare
from brinell_cloud.labelled.selection import Selection
from brinell_cloud.models import coverage, versions
from brinell_cloud.service import Service
from brinell_cloud.store.documents import Card, Comparison, JobProgress, VersionSettings
from brinell_cloud.store.tables import Job, Version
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
    chosen = dataset.settled(service, job.request)
    with service.db.write() as session:
        records.report(session, job, left_out=chosen.left_out)
        active = versions.active_version(session, job.model)
    if chosen.obstacle or not chosen.kind:
        raise InputError(f"{chosen.obstacle}. {chosen.losses}".strip())
    shape = {"window": chosen.window, "sample_rate": chosen.kind.sample_rate}
    settings = VersionSettings(**dict(job.request.settings()) | shape, points=job.request.points)
    rival = versions.loaded(service, active.digest) if active else None
    is_as_before = active and active.settings == settings
    bundle = train(
        dataset.examples_of(service, chosen.training),
        settings,
        job.model,
        FeatureCache(service.settings.state_dir / "features"),
        progress,
        earlier=rival.extractor if rival and is_as_before else None,
    )
    progress("Comparing on held-out recordings", 0, 1, None)
    trained = {row.specimen for row in chosen.training}
    comparison = compare(Model(bundle), rival, dataset.examples_of(service, chosen.held_out), trained)
    _publish(service, job, bundle, chosen, settings, comparison)


def _publish(
    service: Service, job: Job, bundle: Bundle, chosen: Selection, settings: VersionSettings, comparison: Comparison
) -> None:
    fits = coverage.in_words(coverage.point_fits(service.db, job.model, Card(**bundle.card.summary())))
    with versions.changing(service) as session:
        if not records.report(session, job):  # First, so that a stale worker uses up no version number.
            raise _NotMineError
        active = versions.active_version(session, job.model)
        row = versions.add(service, session, job.model, bundle, job.created_by)
        if objection := _objection(job, row, active, comparison):
            why = f"It waits for you: {objection}."
        else:
            versions.set_active(session, job.model, row.version, f"{job.created_by} (by the comparison)")
            why = f"It became active{'' if active else ' as the first version'}: {activation.standings(comparison)}."
        row.job, row.settings, row.comparison = job.id, settings, comparison.model_copy(update={"verdict": why})
        row.recordings = {own.id: own.label or "" for own in chosen.training}
        message = " ".join(filter(None, [why, f"It is for {chosen.kind}.", fits, chosen.losses]))
        records.report(session, job, state="succeeded", finished=time.time(), version=row.version, message=message)
    log.info("Trained %s version %d. %s", job.model, row.version, why)


def _objection(job: Job, new: Version, active: Version | None, comparison: Comparison) -> str | None:
    if job.request.wait:
        return f"you asked for that, and {activation.standings(comparison)}"
    if not active:
        return None if new.version == 1 else "the model is switched off"
    if active.version != comparison.active_version:
        return "the active version changed during the training"
    return activation.objection(new.card, active.card, comparison)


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
