"""What gateways are served from. SQL and the bundle files are the archive; Redis, where it is set, mirrors them."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from redis import Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy import select

from brinell.errors import InputError
from brinell.messages.desired import DesiredModel
from brinell_cloud.errors import NotFoundError
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Model, Pin, Version

_ROLLOUT, _CHANGES = "brinell:rollout", "brinell:changes"
# With no Redis to tell of a change, the archive is looked at this often.
_LOOK_SECONDS = 0.1
# With Redis, this often all the same: a process may have died between its commit and its word of it.
_DOUBT_SECONDS = 5
_LISTEN_SECONDS = 0.5
log = logging.getLogger(__name__)


class Rollout(BaseModel):
    active: dict[str, DesiredModel] = {}
    pinned: dict[str, dict[str, DesiredModel]] = {}
    """By gateway, then by model."""

    def for_gateway(self, gateway: str) -> dict[str, DesiredModel]:
        return self.active | self.pinned.get(gateway, {})


class Archive:
    """Serves alone when there is no Redis."""

    def __init__(self, db: Database, folder: Path) -> None:
        self._db, self._folder = db, folder

    def bundle_path(self, digest: str) -> Path:
        return self._folder / f"{digest}.brinell"

    def rollout(self) -> Rollout:
        rollout = Rollout()
        with self._db.read() as session:
            for model, version, digest in session.execute(_ACTIVE):
                rollout.active[model] = DesiredModel(version=version, digest=digest)
            for model, version, digest, gateway in session.execute(_PINNED):
                rollout.pinned.setdefault(gateway, {})[model] = DesiredModel(version=version, digest=digest)
        return rollout

    def bundle(self, model: str, version: int) -> bytes:
        with self._db.read() as session:
            digest = one(session, Version, model, version).digest
        try:
            return self.bundle_path(digest).read_bytes()
        except FileNotFoundError:
            raise NotFoundError(f"the bundle of {model} version {version} is missing from the state folder") from None

    def sync(self) -> bool:
        """Bring the registry up to the archive. Returns whether it is."""
        return True

    def announce(self) -> None:
        """Tell every process that some gateway's orders have changed."""

    def changes(self, stopping: threading.Event) -> Iterator[None]:
        """Yields whenever some gateway's desired state may have changed."""
        while not stopping.wait(_LOOK_SECONDS):
            yield


_VERSIONS = select(Version.model, Version.version, Version.digest)
_ACTIVE = _VERSIONS.where(Version.model == Model.name, Version.version == Model.active)
_PINNED = _VERSIONS.add_columns(Pin.gateway).where(Version.model == Pin.model, Version.version == Pin.version)


class RedisRegistry(Archive):
    """Whatever Redis lacks, or while it is down, comes from the archive."""

    def __init__(self, db: Database, folder: Path, client: Redis) -> None:
        super().__init__(db, folder)
        self._redis, self._was_up = client, True

    def rollout(self) -> Rollout:
        stored = self._field(_ROLLOUT, "document")
        return super().rollout() if stored is None else Rollout.model_validate_json(stored)

    def bundle(self, model: str, version: int) -> bytes:
        return self._field(_version_key(model, version), "bundle") or super().bundle(model, version)

    def sync(self) -> bool:
        try:
            self._write_differences()
        except WatchError:  # Another process wrote meanwhile, from what may be an older reading.
            return self.sync()
        except (RedisError, OSError) as error:
            if self._was_up:
                log.warning(
                    "Cannot bring Redis up to date (%s); serving from the archive meanwhile.", type(error).__name__
                )
            self._was_up = False
        else:
            self._was_up = True
        return self._was_up

    def announce(self) -> None:
        with suppress(RedisError):  # Its listeners have lost it too, and look for themselves.
            if self._was_up:
                self._redis.publish(_CHANGES, "")

    def changes(self, stopping: threading.Event) -> Iterator[None]:
        for _ in super().changes(stopping):
            yield
            with suppress(RedisError, OSError):
                yield from self._announcements(stopping)

    def _announcements(self, stopping: threading.Event) -> Iterator[None]:
        if not self._was_up:
            return
        with self._redis.pubsub() as channel:
            channel.subscribe(_CHANGES)  # Its confirmation counts too, which covers whatever was missed before.
            looked_at = time.monotonic()
            while self._was_up and not stopping.is_set():
                if channel.get_message(timeout=_LISTEN_SECONDS) or time.monotonic() - looked_at > _DOUBT_SECONDS:
                    while channel.get_message():  # One look serves them all.
                        pass
                    looked_at = time.monotonic()
                    yield

    def _write_differences(self) -> None:
        with self._redis.pipeline() as transaction:
            # Watch first and read SQL second: a slower process then cannot overwrite a newer state with its older one.
            transaction.watch(_ROLLOUT)
            stored, rollout = transaction.hget(_ROLLOUT, "document"), super().rollout()
            with self._db.read() as session:
                archived = session.execute(_VERSIONS).all()
            lookups = self._redis.pipeline(transaction=False)
            for model, version, _ in archived:
                lookups.hget(_version_key(model, version), "digest")
            for (model, version, digest), mirrored in zip(archived, lookups.execute(), strict=True):
                if mirrored != digest.encode() and self.bundle_path(digest).exists():
                    self._mirror(model, version)
            if stored is None or Rollout.model_validate_json(stored) != rollout:
                transaction.multi()
                transaction.delete("brinell:active")
                for model, active in rollout.active.items():
                    transaction.hset("brinell:active", model, str(active.version))
                transaction.hset(_ROLLOUT, "document", rollout.model_dump_json())
                transaction.execute()
                self.announce()

    def _mirror(self, model: str, version: int) -> None:
        with self._db.read() as session:
            row = one(session, Version, model, version)
        shown = row.card.model_dump(mode="json", include={"c_best", "sigma_best", "feature_mask", "score"})
        facts: dict[Any, Any] = {name: json.dumps(value) for name, value in shown.items()}
        self._redis.hset(
            _version_key(model, version),
            mapping=facts | {"digest": row.digest, "bundle": super().bundle(model, version)},
        )

    def _field(self, key: str, field: str) -> bytes | None:
        try:
            return self._redis.hget(key, field) if self._was_up else None  # type: ignore[return-value]
        except RedisError:
            return None


def open_registry(settings: Settings, db: Database) -> Archive:
    folder = settings.state_dir / "bundles"
    if not settings.redis_url:
        return Archive(db, folder)
    try:  # It fails fast and does not retry: every caller has a fallback or runs again.
        url = settings.redis_url.get_secret_value()
        client = Redis.from_url(url, socket_timeout=3, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1))
    except ValueError as error:
        raise InputError("BRINELL_REDIS_URL must look like redis://:password@host:6379/0") from error
    return RedisRegistry(db, folder, client)


def _version_key(model: str, version: int) -> str:
    return f"brinell:model:{model}:{version}"
