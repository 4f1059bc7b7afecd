"""Files that hold named arrays: MAT and NPZ."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from brinell.files.contents import Column, Contents
from brinell.units import known_unit

_RATE = re.compile(r"(.*\.)?(fs|sr|sampl(e|ing)_?(rate|freq(uency)?))", re.IGNORECASE)
_RPM = re.compile(r".*rpm", re.IGNORECASE)


def read_mat(path: Path) -> Contents:
    return _contents(loadmat(path, simplify_cells=True, appendmat=False))


def read_npz(path: Path) -> Contents:
    with np.load(path, allow_pickle=False) as archive:
        return _contents(dict(archive))


def _contents(variables: Mapping[str, Any]) -> Contents:
    columns, numbers, unit = [], {}, None
    for name, array in _leaves("", variables):
        if array.dtype.kind == "U" and name.casefold().endswith(("unit", "units")) and array.size == 1:
            unit = known_unit(array.item())
        elif array.dtype.kind in "fiu" and array.size == 1:
            numbers[name] = float(array.item())
        elif array.dtype.kind in "fiu" and array.ndim == 1:
            columns.append(Column(name, array))
        elif array.dtype.kind in "fiu" and array.ndim == 2:
            rows = array if array.shape[0] <= array.shape[1] else array.T
            columns += [Column(f"{name}.{number + 1}", row) for number, row in enumerate(rows)]
    rpm = _only(numbers, _RPM)
    if "bearing.sr" in numbers and "bearing.rate" in numbers:  # MFPT gives the shaft speed in Hz.
        rpm = 60 * numbers["bearing.rate"]
    return Contents(columns, _only(numbers, _RATE), rpm, unit)


def _leaves(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Walk nested structs and cells, joining their names with dots."""
    if isinstance(value, Mapping):
        for key, child in value.items():
            if not key.startswith("__"):
                yield from _leaves(f"{name}.{key}" if name else key, child)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, child in enumerate(value):
            yield from _leaves(f"{name}.{number + 1}", child)
    else:
        yield name, np.squeeze(value)


def _only(numbers: dict[str, float], pattern: re.Pattern[str]) -> float | None:
    values = {value for name, value in numbers.items() if pattern.fullmatch(name)}
    return values.pop() if len(values) == 1 else None
