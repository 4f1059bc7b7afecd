"""Labelled recordings as a zip that `brinell train` can read once it is unpacked."""

import zipfile
from typing import IO

from sqlalchemy import select

from brinell.spreadsheet import to_csv
from brinell_cloud.service import Service
from brinell_cloud.store.database import rows
from brinell_cloud.store.tables import recordings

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
    query = select(recordings.c.id, *(recordings.c[name] for name in _COLUMNS)).where(recordings.c.label.is_not(None))
    with service.db.read() as connection:
        found = rows(connection, query.order_by(recordings.c.label, recordings.c.time))
    with zipfile.ZipFile(target, "w") as archive:
        for row in found:
            archive.write(service.waveform_path(row["id"]), f"{row['id']}.npy")
        lines = ([f"{row['id']}.npy", *(row[name] for name in _COLUMNS)] for row in found)
        archive.writestr("manifest.csv", to_csv(("file", *_COLUMNS), lines))
