"""A manifest: a CSV with one row for each labelled recording."""

import csv
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from brinell.bearing import BearingText, LabelFault
from brinell.errors import InputError, explain
from brinell.files.read import read_recording
from brinell.recording import MAX_RPM, Recording
from brinell.units import Unit


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    place: str
    """Where the row stands, for messages."""
    file: Path
    label: str = Field(max_length=100)
    fault: LabelFault | None = None
    sample_rate: float | None = Field(None, gt=0)
    channels: str | None = None
    unit: Unit | None = None
    rpm: float | None = Field(None, gt=0, le=MAX_RPM)
    bearing: BearingText | None = None
    specimen: str | None = None
    condition: str | None = None

    def read(self) -> Recording:
        try:
            recording = read_recording(self.file, self.sample_rate, self.channels, self.unit)
        except InputError as error:
            cause = str(error).replace("with --sample-rate", "in a sample_rate column")
            raise InputError(
                f"{self.place}: {cause.replace('with --channels', 'in a channels column')}"
            ) from error
        return replace(recording, rpm=self.rpm or recording.rpm)


def read_manifest(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            rows = [_row(path, reader.line_num, cells) for cells in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"cannot read manifest {path}: {error}") from error
    if not rows:
        raise InputError(f"{path.name} lists no recordings")
    return rows


def _row(path: Path, line: int, cells: dict[str, str]) -> Row:
    place = f"{path.name} line {line}"
    values: dict[str, object] = {key: value.strip() for key, value in cells.items() if key and value}
    if "file" in values:
        values["file"] = path.parent / str(values["file"])
    try:
        return Row.model_validate(values | {"place": place})
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from error
