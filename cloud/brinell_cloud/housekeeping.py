"""What every API process does on a timer. Each task is safe to run in several processes at once."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from brinell_cloud.access.tokens import note_uses
from brinell_cloud.jobs.records import sweep
from brinell_cloud.plant.announcements import feed_webhooks
from brinell_cloud.plant.notifications import Target, send_due, targets
from brinell_cloud.plant.retention import forget_old
from brinell_cloud.plant.shelving import end_shelvings
from brinell_cloud.plant.silence import watch_silence
from brinell_cloud.plant.trends import summarise
from brinell_cloud.plant.weekly_sending import send_if_due
from brinell_cloud.service import Service

log = logging.getLogger(__name__)


def start_housekeeping(service: Service, stopping: threading.Event) -> list[threading.Thread]:
    settings, began = service.settings, time.time()

    def silence() -> None:
        # After the service's own downtime, gateways first get their chance to report.
        if time.time() - began > settings.gateway_silence_seconds / 2:
            watch_silence(service.db, settings, time.time())

    def send(target: Target) -> None:
        send_due(service.db, settings, target, time.time())

    tasks: dict[str, tuple[float, Callable[[], object]]] = {
        "registry": (2, service.registry.sync),
        "jobs": (settings.job_lapse_seconds / 4, lambda: sweep(service, time.time())),
        "silence": (min(5, settings.gateway_silence_seconds / 4), silence),
        "shelves": (30, lambda: end_shelvings(service.db, settings, time.time())),
        "webhooks": (1, lambda: feed_webhooks(service.db, settings)),
        "weekly report": (30, lambda: send_if_due(service.db, settings, time.time())),
        "token uses": (60, lambda: note_uses(service.db, service.token_uses)),
        "summaries": (120, lambda: summarise(service.db, time.time())),
        "retention": (3600, lambda: forget_old(service, time.time())),
    }
    tasks |= {f"sending to {target}": (1, partial(send, target)) for target in targets(settings)}
    return [repeat(name, seconds, task, stopping) for name, (seconds, task) in tasks.items()]


def repeat(name: str, seconds: float, task: Callable[[], object], stopping: threading.Event) -> threading.Thread:
    def loop() -> None:
        was_well = True
        while not stopping.wait(seconds):
            try:
                task()
                was_well = True
            except Exception:
                if was_well:
                    log.exception("Housekeeping (%s) failed; it keeps trying.", name)
                was_well = False

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread
