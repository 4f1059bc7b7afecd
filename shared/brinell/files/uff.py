"""Universal File Format, data set 58."""

from pathlib import Path
from typing import Any

import pyuff

from brinell.errors import InputError
from brinell.files.contents import Column, Contents
from brinell.files.quantity import Likeness
from brinell.units import known_unit

_FUNCTION, _SPECTRUM_AXIS, _ACCELERATION = 58, 18, 12


def read_uff(path: Path) -> Contents:
    sets = pyuff.UFF(str(path)).read_datasets()
    series = [
        found
        for found in (sets if isinstance(sets, list) else [sets])
        if found["type"] == _FUNCTION and found["func_type"] <= 1 and found["abscissa_spec_data_type"] != _SPECTRUM_AXIS
    ]
    if not series or not all(found["abscissa_spacing"] for found in series):
        raise InputError("it holds no evenly sampled time response; export the waveform, not its spectrum")
    return Contents(list(map(_column, series)))


def _column(found: dict[str, Any]) -> Column:
    unit = found["ordinate_axis_units_lab"]
    is_typed_only = found["ordinate_spec_data_type"] == _ACCELERATION and not known_unit(unit)
    rate = round(1 / found["abscissa_inc"], 3)
    return Column(found["id1"], found["data"], unit, rate, likeness=Likeness.NAMED if is_typed_only else None)
