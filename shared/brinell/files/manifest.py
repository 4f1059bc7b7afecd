"""A manifest: a CSV with one row for each labelled recording."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from brinell.errors import InputError, explain
from brinell.files.read import open_recording
from brinell.files.sheet import SheetRow, as_number, as_word, read_sheet, without_separators
from brinell.machine.bearing import BearingText
from brinell.modes import LabelFault
from brinell.recording import MAX_RPM, Recording
from brinell.units import Unit
from brinell.wording import as_manifest_column, worded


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
    scale: float | None = None
    rpm: float | None = Field(None, gt=0, le=MAX_RPM)
    bearing: BearingText | None = None
    specimen: str | None = None
    condition: str | None = None
    labelled_by: str | None = None
    window: int | None = None
    left_out: str | None = None
    """Why it is not to be trained on."""

    def read(self) -> Recording:
        """Of a file with gaps in time, the longest stretch."""
        try:
            source = open_recording(self.file, self.sample_rate, self.channels, self.unit, self.scale)
            recording = source.worded(as_manifest_column).read(*source.longest_run)
        except InputError as error:
            raise InputError(f"{self.place}: {worded(str(error), as_manifest_column)}") from error
        if len(source.runs) > 1:
            remark = f"Only its longest stretch, of {recording.seconds:.3g} s, is used."
            recording = replace(recording, remarks=(*recording.remarks, remark))
        return replace(recording, rpm=self.rpm or recording.rpm)


def read_manifest(path: Path) -> list[Row]:
    rows = [_row(path, row) for row in read_sheet(path, "manifest", ["file", "label"], Row.model_fields)]
    if not rows:
        raise InputError(f"{path.name} lists no recordings")
    _check_repeats(rows)
    return rows


def _row(path: Path, row: SheetRow) -> Row:
    place, values = row.place, dict(row.values)
    if "file" in values:
        values["file"] = str(path.parent / values["file"].replace("\\", "/"))
    if "fault" in values:
        values["fault"] = as_word(values["fault"])
    for key in values.keys() & {"sample_rate", "rpm", "scale"}:
        try:
            values[key] = without_separators(values[key]) if key == "scale" else as_number(values[key])
        except InputError as error:
            raise InputError(f"{place}: {key} {error}") from error
    try:
        return Row.model_validate(values | {"place": place})
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from error


def _check_repeats(rows: list[Row]) -> None:
    """The same samples twice could fall on both sides of a split, and one label in two spellings be two classes."""
    seen: dict[tuple[Path, str | None], Row] = {}
    spellings: dict[str, Row] = {}
    for row in rows:
        if (other := spellings.setdefault(row.label.casefold(), row)).label != row.label:
            raise InputError(f"{row.place}: label {row.label!r} is {other.label!r} in {other.place}; spell it one way")
        if (first := seen.setdefault((row.file, row.channels), row)) is not row:
            raise InputError(f"{row.place}: {row.file.name} is already listed in {first.place}; list it once")
