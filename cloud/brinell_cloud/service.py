"""What every process of the service is connected to."""

from dataclasses import dataclass, field
from pathlib import Path

from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database, open_database
from brinell_cloud.store.registry import Archive, open_registry


@dataclass(frozen=True, eq=False)
class Service:
    settings: Settings
    db: Database
    registry: Archive
    token_uses: dict[str, float] = field(default_factory=dict)
    """When each was last used, until that is written down: a request that reads must not wait for a write."""

    def waveform_path(self, recording: str) -> Path:
        return self.settings.state_dir / "waveforms" / recording[:2] / f"{recording}.npy"


def open_service(settings: Settings) -> Service:
    db = open_database(settings)
    registry = open_registry(settings, db)
    db.on_new_orders = registry.announce
    return Service(settings, db, registry)
