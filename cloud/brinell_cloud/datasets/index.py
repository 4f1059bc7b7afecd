"""A manifest for a folder of recordings."""

import os
from pathlib import Path

from brinell.bearing import implied_fault
from brinell.errors import InputError
from brinell.files.folders import recordings_in
from brinell.spreadsheet import to_csv
from brinell_cloud.datasets import cwru, paderborn
from brinell_cloud.datasets.cwru import Row

COLUMNS = ("file", "label", "fault", "sample_rate", "channels", "unit", "rpm", "bearing", "specimen", "condition")


def index(folder: Path, manifest: Path) -> list[Row]:
    """Files of the two public sets are known by name. Any other takes its label from its top folder."""
    rows = [
        row | {"file": Path(os.path.relpath(path, manifest.parent)).as_posix()}
        for path in recordings_in(folder)
        if (row := _describe(path.relative_to(folder)))
    ]
    if not rows:
        raise InputError(f"{folder} holds no CWRU or Paderborn files, and no folders of recordings named by label")
    return rows


def as_manifest(rows: list[Row]) -> bytes:
    columns = [*COLUMNS, *(["diagnosable"] if any("diagnosable" in row for row in rows) else [])]
    return to_csv(columns, ([row.get(column, "") for column in columns] for row in rows))


def _describe(path: Path) -> Row | None:
    if name := paderborn.NAME.fullmatch(path.name):
        return paderborn.describe(name)
    if len(path.parts) == 1:
        return cwru.describe(path.name) if path.name in cwru.catalogue() else None
    label = path.parts[0]
    specimen = f"{label}/{path.parts[1]}" if len(path.parts) > 2 else ""
    return {"label": label, "fault": implied_fault(label) or "", "specimen": specimen}
