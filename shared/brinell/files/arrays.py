"""Files that hold named arrays: MAT, NPZ and NPY."""

import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from brinell import extras
from brinell.files.contents import Column, Contents, check_unpacked, check_width, check_zip

_RATE = re.compile(r"(.*\.)?(fs|sr|sampl(e|ing)_?(rate|freq(uency)?))(_?hz)?", re.IGNORECASE)
_RPM = re.compile(r".*rpm", re.IGNORECASE)
_COMPRESSED = 15


def read_mat(path: Path) -> Contents:
    major, _ = matlab.matfile_version(path, appendmat=False)
    if major == 2:
        return named_arrays(extras.load("brinell.files.hdf5", "formats").read_variables(path))
    if major == 1:
        check_unpacked(sum(_unpacked_sizes(path)))
    return named_arrays(matlab.loadmat(path, simplify_cells=True, appendmat=False))


def read_npz(path: Path) -> Contents:
    check_zip(path)
    with np.load(path, allow_pickle=False) as archive:
        return named_arrays(dict(archive))


def read_npy(path: Path) -> Contents:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    columns = named_arrays({"": array}).columns
    return Contents(
        [Column(column.name or "1", _Mapped(path, n, len(column.values))) for n, column in enumerate(columns)]
    )


@dataclass(frozen=True)
class _Mapped:
    """A column that maps its file anew for each slice, so that what was read does not stay in memory."""

    path: Path
    number: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> np.ndarray:
        return np.array(named_arrays({"": np.load(self.path, mmap_mode="r")}).columns[self.number].values[part])


def named_arrays(variables: Mapping[str, Any]) -> Contents:
    for value in variables.values():
        if isinstance(value, Mapping) and {"X", "Y", "Info"} <= value.keys():
            return _paderborn(value)
    columns, numbers, unit = [], {}, None
    for name, array in _leaves("", variables):
        if array.dtype.kind == "U" and name.casefold().endswith(("unit", "units")) and array.size == 1:
            unit = array.item()
        elif array.dtype.kind in "fiu" and array.size == 1:
            numbers[name] = float(array.item())
        elif array.dtype.kind in "fiu" and array.ndim == 1:
            columns.append(Column(name, array))
        elif array.dtype.kind in "fiu" and array.ndim == 2:
            rows = array if array.shape[0] <= array.shape[1] else array.T
            check_width(len(rows))
            columns += [Column(_child(name, number + 1), row) for number, row in enumerate(rows)]
    check_width(len(columns))
    rpm = _only(numbers, _RPM)
    if "bearing.sr" in numbers and "bearing.rate" in numbers:  # MFPT gives the shaft speed in Hz.
        rpm = 60 * numbers["bearing.rate"]
    return Contents(columns, _only(numbers, _RATE), rpm, unit)


def _paderborn(measurement: Mapping[str, Any]) -> Contents:
    """Each signal in `Y` has a name, and points at its times in `X`."""
    columns = []
    for signal in measurement["Y"]:
        times = np.atleast_1d(measurement["X"])[int(signal["XIndex"]) - 1]["Data"]
        columns.append(Column(signal["Name"], signal["Data"], sample_rate=round((len(times) - 1) / np.ptp(times))))
    speed = next((float(np.median(column.values)) for column in columns if column.name == "speed"), None)
    return Contents(columns, rpm=speed, vibration=[c.name for c in columns if c.name.startswith("vibration")])


def _leaves(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Walk nested structs and cells, joining their names with dots."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, Mapping):
        for key, child in value.items():
            if not key.startswith("__"):
                yield from _leaves(_child(name, key), child)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, child in enumerate(value):
            yield from _leaves(_child(name, number + 1), child)
    else:
        yield name, np.squeeze(value)


def _child(name: str, key: str | int) -> str:
    return f"{name}.{key}" if name else str(key)


def _only(numbers: dict[str, float], pattern: re.Pattern[str]) -> float | None:
    values = {value for name, value in numbers.items() if pattern.fullmatch(name)}
    return values.pop() if len(values) == 1 else None


def _unpacked_sizes(path: Path) -> Iterator[int]:
    """Of each variable of a version 5 file. A compressed one states it in its first eight bytes."""
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(128).endswith(b"IM") else ">II")
        while len(head := file.read(tag.size)) == tag.size:
            kind, size = tag.unpack(head)
            end = file.tell() + size
            yield (tag.unpack(zlib.decompressobj().decompress(file.read(1024), 8))[1] if kind == _COMPRESSED else size)
            file.seek(end)
