"""From the numbers in a file to acceleration or velocity. Where that step is not known, there is no unit."""

from dataclasses import dataclass

import numpy as np

from brinell.errors import InputError
from brinell.files.contents import Column, Contents
from brinell.files.quantity import RAW_UNITS
from brinell.units import ALL_SCALES, GRAVITY, SCALES, known_unit

# In g. No accelerometer's full scale is as small as this, and no converter's step as large.
_LEAST_FULL_SCALE = 0.1
# Nobody logs vibration in whole g or m/s^2, so this many whole numbers in a row are counts.
_COARSE_UNITS, _WHOLE_NUMBERS = ("g", "m/s2"), 256


@dataclass(frozen=True)
class Scaling:
    unit: str | None
    factors: list[float]
    """For each column."""
    remark: str | None = None


def settle_scaling(columns: list[Column], contents: Contents, unit: str | None, scale: float | None) -> Scaling:
    """``unit`` and ``scale`` are the user's, and override the file."""
    calibrations = [column.calibration for column in columns if column.calibration]
    if calibrations and not (unit and scale):
        if unit and unit not in SCALES:
            raise InputError(f"its sensor has calibrated it as acceleration, so the unit cannot be {unit}")
        return Scaling(unit or "m/s2", [own * (scale or 1) / SCALES[unit or "m/s2"] for own in calibrations])
    stated, factors = _common_unit(columns, contents)
    if scale:
        return _scaled(contents, unit or stated, factors, scale)
    if (claimed := unit or stated) and (raw := _why_raw(columns, contents, claimed)):
        return Scaling(None, factors, f"The samples are {raw}, not {claimed}. To get levels, give `scale` with `unit`.")
    if unit and stated and unit != stated:
        return Scaling(unit, factors, f"The file says {stated}; the {unit} that was given is used.")
    return Scaling(claimed, factors)


def _common_unit(columns: list[Column], contents: Contents) -> tuple[str | None, list[float]]:
    """The first channel's unit, and the factors that bring the others to it; none unless all are of one quantity."""
    units = [known_unit(column.unit or contents.unit or "") for column in columns]
    scales = [ALL_SCALES[unit] for unit in units if unit]
    if len(scales) < len(units) or len({unit in SCALES for unit in units}) > 1:
        return None, [1.0] * len(columns)
    return units[0], [scale / scales[0] for scale in scales]


def _scaled(contents: Contents, unit: str | None, factors: list[float], scale: float) -> Scaling:
    remark = None
    if unit in SCALES and (contents.full_scale or 1) > 1 and abs(scale) * SCALES[unit] / GRAVITY < _LEAST_FULL_SCALE:
        scale *= contents.full_scale or 1
        remark = (
            f"The scale is too small for full scale, so it was taken for one count: full scale is {scale:.4g} {unit}."
        )
    return Scaling(unit, [factor * scale for factor in factors], remark)


def _why_raw(columns: list[Column], contents: Contents, unit: str) -> str | None:
    if contents.full_scale:
        return "shares of full scale"
    if spelt := next((c.unit for c in columns if (c.unit or "").casefold() in RAW_UNITS), None):
        return f"in {spelt}"
    heads = np.array([column.values[:_WHOLE_NUMBERS] for column in columns], np.float64)
    if unit in _COARSE_UNITS and heads.shape[1] == _WHOLE_NUMBERS and (heads == heads.round()).all():
        # A log that starts at rest may open with a run of zeros.
        return "whole counts" if (heads != heads[:, :1]).any() else None
    return None
