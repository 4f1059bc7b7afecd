"""Labelled recordings as a zip that `brinell train` can read once it is unpacked."""

import zipfile
from typing import IO

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import undefer

from brinell.spreadsheet import to_csv
from brinell_cloud.plant.recordings import load
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

_COLUMNS = (
    "label",
    "fault",
    "sample_rate",
    "unit",
    "rpm",
    "bearing",
    "specimen",
    "condition",
    "point",
    "labelled_by",
    "held_out",
)


def export_labelled(service: Service, target: IO[bytes]) -> None:
    query = select(Recording).where(Recording.label.is_not(None)).options(undefer(Recording.speed))
    with service.db.read() as session:
        found = session.scalars(query.order_by(Recording.label, Recording.time)).all()
    with zipfile.ZipFile(target, "w") as archive:
        lines = [[_add(service, archive, row), *(getattr(row, name) for name in _COLUMNS)] for row in found]
        archive.writestr("manifest.csv", to_csv(("file", *_COLUMNS), lines))


def _add(service: Service, archive: zipfile.ZipFile, row: Recording) -> str:
    """Returns the file's name. A speed that varies goes with the samples, as a column."""
    if not row.speed:
        archive.write(service.waveform_path(row.id), name := f"{row.id}.npy")
        return name
    recording = load(service, row)
    with archive.open(name := f"{row.id}.npz", "w") as file:
        np.savez(file, samples=recording.samples, rpm=np.asarray(recording.speed))
    return name
