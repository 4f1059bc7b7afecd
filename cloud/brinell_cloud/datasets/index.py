"""A manifest for a folder of recordings."""

import os
from dataclasses import dataclass
from pathlib import Path

from brinell.errors import InputError
from brinell.files.folders import look_in
from brinell.modes import implied_fault
from brinell.spreadsheet import to_csv
from brinell_cloud.datasets import cwru, paderborn
from brinell_cloud.datasets.cwru import Row

COLUMNS = ("file", "label", "fault", "sample_rate", "channels", "unit", "rpm", "bearing", "specimen", "condition")
_OPTIONAL_COLUMNS = ("scale", "diagnosable")


@dataclass(frozen=True)
class Index:
    rows: list[Row]
    skipped: dict[Path, str]
    """With the reason."""


def index(folder: Path, manifest: Path) -> Index:
    """Files of the two public sets are known by name. Any other takes its label from its top folder."""
    found, rows = look_in(folder), []
    skipped = dict.fromkeys(found.documents, "its name does not end as a recording's does")
    for path in found.recordings:
        if row := _describe(path.relative_to(folder)):
            rows.append(row | {"file": Path(os.path.relpath(path, manifest.parent)).as_posix()})
        else:
            skipped[path] = "it has no label; move it into a folder that is named for one"
    if not rows:
        raise InputError(f"{folder} holds no CWRU or Paderborn files, and no folders of recordings named by label")
    return Index(rows, skipped)


def as_manifest(rows: list[Row]) -> bytes:
    columns = [*COLUMNS, *(name for name in _OPTIONAL_COLUMNS if any(name in row for row in rows))]
    return to_csv(columns, ([row.get(column, "") for column in columns] for row in rows))


def _describe(path: Path) -> Row | None:
    if name := paderborn.NAME.fullmatch(path.name):
        return paderborn.describe(name)
    if len(path.parts) == 1:
        return cwru.describe(path.name) if path.name in cwru.catalogue() else None
    label = path.parts[0]
    specimen = f"{label}/{path.parts[1]}" if len(path.parts) > 2 else ""
    return {"label": label, "fault": implied_fault(label) or "", "specimen": specimen}
