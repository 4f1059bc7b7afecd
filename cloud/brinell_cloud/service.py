"""What every process of the service is connected to."""

from dataclasses import dataclass
from pathlib import Path

from huey import Huey

from brinell_cloud.jobs.queue import open_queue
from brinell_cloud.settings import Settings
from brinell_cloud.store.database import Database, open_database
from brinell_cloud.store.registry import Archive, open_registry


@dataclass(frozen=True, eq=False)
class Service:
    settings: Settings
    db: Database
    registry: Archive
    queue: Huey

    def waveform_path(self, recording: str) -> Path:
        return self.settings.state_dir / "waveforms" / recording[:2] / f"{recording}.npy"


def open_service(settings: Settings) -> Service:
    db = open_database(settings)
    return Service(settings, db, open_registry(settings, db), open_queue(settings))
