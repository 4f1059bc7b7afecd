"""File names of the Paderborn University bearing data (Lessmeier, Kimotho, Zimmer and Sextro, 2016)."""

import re

from brinell_cloud.datasets.cwru import Row

# The condition (speed in hundreds of rpm, torque, radial force), the bearing's code, and the repeat.
NAME = re.compile(r"(N\d\d_M\d\d_F\d\d)_(K([0ABI])\d\d)_\d+\.mat", re.I)

# KB bearings are damaged on both races, so their label stands for no single part.
_FAULTS = {"0": "none", "A": "outer_race", "I": "inner_race", "B": ""}


def describe(name: re.Match[str]) -> Row:
    """A manifest row, labelled by the bearing's code. Rate, speed and channel come from the file itself."""
    condition, code, kind = (part.upper() for part in name.groups())
    return {"label": code, "fault": _FAULTS[kind], "specimen": code, "condition": condition}
