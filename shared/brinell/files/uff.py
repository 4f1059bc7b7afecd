"""Universal File Format, data set 58."""

from pathlib import Path

import pyuff

from brinell.errors import InputError
from brinell.files.contents import Column, Contents

_FUNCTION, _SPECTRUM_AXIS = 58, 18


def read_uff(path: Path) -> Contents:
    sets = pyuff.UFF(str(path)).read_sets()
    series = [
        found
        for found in (sets if isinstance(sets, list) else [sets])
        if found["type"] == _FUNCTION and found["func_type"] <= 1 and found["abscissa_spec_data_type"] != _SPECTRUM_AXIS
    ]
    if not series or not all(found["abscissa_spacing"] for found in series):
        raise InputError("it holds no evenly sampled time response; export the waveform, not its spectrum")
    return Contents(
        [
            Column(found["id1"], found["data"], found["ordinate_axis_units_lab"], round(1 / found["abscissa_inc"], 3))
            for found in series
        ]
    )
