"""What gateways are served from. SQL and the bundle files are the archive; Redis, where it is set, mirrors them."""

import json
import logging
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from redis import Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry
from sqlalchemy import select

from brinell.errors import InputError
from brinell.messages.uplink import DesiredModel
from brinell_cloud.errors import NotFoundError
from brinell_cloud.settings import Settings
from brinell_cloud.store import tables
from brinell_cloud.store.database import Database, one

_ROLLOUT = "brinell:rollout"
log = logging.getLogger(__name__)


class Rollout(BaseModel):
    revision: int
    active: dict[str, DesiredModel]
    pinned: dict[str, dict[str, DesiredModel]]
    """By gateway, then by model."""

    def for_gateway(self, gateway: str) -> dict[str, DesiredModel]:
        return self.active | self.pinned.get(gateway, {})


class Archive:
    """Serves alone when there is no Redis."""

    def __init__(self, db: Database, folder: Path) -> None:
        self._db, self._folder = db, folder

    def bundle_path(self, digest: str) -> Path:
        return self._folder / f"{digest}.brinell"

    def revision(self) -> int:
        with self._db.read() as connection:
            return connection.execute(select(tables.revision.c.value)).scalar_one()

    def rollout(self) -> Rollout:
        versions, models, pins = tables.versions.c, tables.models.c, tables.pins.c
        named = select(versions.model, versions.version, versions.digest)
        with self._db.read() as connection:
            rollout = Rollout(
                revision=connection.execute(select(tables.revision.c.value)).scalar_one(), active={}, pinned={}
            )
            for model, version, digest in connection.execute(
                named.where(versions.model == models.name, versions.version == models.active)
            ):
                rollout.active[model] = DesiredModel(version=version, digest=digest)
            pinned = named.add_columns(pins.gateway).where(
                versions.model == pins.model, versions.version == pins.version
            )
            for model, version, digest, gateway in connection.execute(pinned):
                rollout.pinned.setdefault(gateway, {})[model] = DesiredModel(version=version, digest=digest)
        return rollout

    def bundle(self, model: str, version: int) -> bytes:
        with self._db.read() as connection:
            digest = one(connection, tables.versions, "model version", model=model, version=version)["digest"]
        try:
            return self.bundle_path(digest).read_bytes()
        except FileNotFoundError:
            raise NotFoundError(f"the bundle of {model} version {version} is missing from the state folder") from None

    def sync(self) -> bool:
        """Bring the registry up to the archive. Returns whether it is."""
        return True


class RedisRegistry(Archive):
    """Whatever Redis lacks, or while it is down, comes from the archive."""

    def __init__(self, db: Database, folder: Path, client: Redis) -> None:
        super().__init__(db, folder)
        self._redis, self._was_up = client, True

    def revision(self) -> int:
        stored = self._field(_ROLLOUT, "revision")
        return super().revision() if stored is None else int(stored)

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

    def _write_differences(self) -> None:
        versions = tables.versions.c
        with self._redis.pipeline() as transaction:
            # Watch first and read SQL second: a slower process then cannot overwrite a newer state with its older one.
            transaction.watch(_ROLLOUT)
            stored, rollout = transaction.hget(_ROLLOUT, "document"), super().rollout()
            with self._db.read() as connection:
                archived = connection.execute(select(versions.model, versions.version, versions.digest)).all()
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
                transaction.hset(
                    _ROLLOUT, mapping={"revision": rollout.revision, "document": rollout.model_dump_json()}
                )
                transaction.execute()

    def _mirror(self, model: str, version: int) -> None:
        with self._db.read() as connection:
            card = one(connection, tables.versions, "model version", model=model, version=version)["card"]
        facts: dict[Any, Any] = {
            name: json.dumps(card[name]) for name in ("c_best", "sigma_best", "feature_mask", "score")
        }
        self._redis.hset(
            _version_key(model, version),
            mapping=facts | {"digest": card["digest"], "bundle": super().bundle(model, version)},
        )

    def _field(self, key: str, field: str) -> bytes | None:
        try:
            return self._redis.hget(key, field) if self._was_up else None  # type: ignore[return-value]
        except RedisError:
            return None


def redis_client(settings: Settings) -> Redis | None:
    """It fails fast and does not retry: every caller has a fallback or runs again."""
    try:
        url = settings.redis_url and settings.redis_url.get_secret_value()
        return (
            Redis.from_url(url, socket_timeout=3, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1))
            if url
            else None
        )
    except ValueError as error:
        raise InputError("BRINELL_REDIS_URL must look like redis://:password@host:6379/0") from error


def open_registry(settings: Settings, db: Database) -> Archive:
    folder, client = settings.state_dir / "bundles", redis_client(settings)
    return RedisRegistry(db, folder, client) if client else Archive(db, folder)


def _version_key(model: str, version: int) -> str:
    return f"brinell:model:{model}:{version}"
