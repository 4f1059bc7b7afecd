"""Labelled recordings as a zip. Once it is unpacked, `brinell train` uses those that a job would."""

import zipfile
from contextlib import suppress
from typing import IO

import numpy as np

from brinell.spreadsheet import to_csv
from brinell_cloud.errors import NotFoundError
from brinell_cloud.labelled.selection import Selection
from brinell_cloud.plant import recordings
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

_NUMBERS = ("sample_rate", "rpm")
_OTHERS = ("label", "fault", "unit", "bearing", "specimen", "condition", "point", "labelled_by", "held_out")


def export_labelled(service: Service, selection: Selection, target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        lines = [
            [
                _add(service, archive, row),
                *(getattr(row, name) for name in _OTHERS),
                *(_unmistakable(getattr(row, name)) for name in _NUMBERS),
                selection.window,
                selection.left_out.get(row.id),
            ]
            for row in sorted(selection.labelled, key=lambda row: row.label or "")
        ]
        archive.writestr("manifest.csv", to_csv(("file", *_OTHERS, *_NUMBERS, "window", "left_out"), lines))


def _unmistakable(number: float | None) -> str | None:
    """A manifest refuses 750.125, which could be a number with a thousands separator."""
    return np.format_float_positional(number, min_digits=4) if number else None


def _add(service: Service, archive: zipfile.ZipFile, row: Recording) -> str:
    """Returns the file's name. A speed that varies goes with the samples, as a column."""
    name = f"{row.id}.npy"
    with suppress(NotFoundError):  # Its row says that it is missing.
        recording = recordings.load(service, recordings.get(service.db, row.id))
        if recording.speed is None:
            archive.write(service.waveform_path(row.id), name)
        else:
            with archive.open(name := f"{row.id}.npz", "w") as file:
                np.savez(file, samples=recording.samples, rpm=recording.speed)
    return name
