"""The queue that carries job ids to workers: Huey, on Redis or on SQLite."""

import logging

from huey import Huey, RedisHuey, SqliteHuey
from redis import RedisError

from brinell_cloud.settings import Settings
from brinell_cloud.store.registry import redis_client

log = logging.getLogger(__name__)


def open_queue(settings: Settings) -> Huey:
    if client := redis_client(settings):
        return RedisHuey("brinell", results=False, connection_pool=client.connection_pool, read_timeout=1)
    return SqliteHuey("brinell", results=False, filename=str(settings.state_dir / "queue.db"), timeout=30)


def deliver(queue: Huey, job: str) -> None:
    """A failure loses nothing: the sweep delivers the job again."""
    try:
        queue.storage.enqueue(job.encode())
    except RedisError as error:
        log.warning("Cannot queue job %s yet (%s).", job, type(error).__name__)


def receive(queue: Huey) -> str | None:
    """Ids travel as plain bytes, so a worker never unpickles what it finds in Redis."""
    try:
        message = queue.storage.dequeue()
    except RedisError:
        return None
    return bytes(message).decode(errors="replace") if message else None
