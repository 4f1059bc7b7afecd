"""Summing a point's diagnoses up into one reading."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic.dataclasses import dataclass

from brinell.diagnosis.schema import WORST_FIRST, Diagnosis, Indicators, State
from brinell.fields import Count, Name, Time, derived_number
from brinell.findings import Level
from brinell.machine.place import Direction
from brinell.machine.zones import Zone
from brinell.modes import ModeName
from brinell.units import AccelerationUnit

_MAX_AXES, _MAX_MODES, _MAX_ORDERS = 32, 100, 20
_FINITE = ConfigDict(allow_inf_nan=False)


# Not a model: the cloud parses these by the ten thousand, and that would take three times as long.
@dataclass(slots=True, frozen=True, config=_FINITE)
class AxisLevels:
    channel: Annotated[str, Field(max_length=100)]
    rms: float | None = None
    peak: float | None = None
    kurtosis: float | None = None
    direction: Direction | None = None
    velocity_rms: float | None = None
    orders: Annotated[tuple[float, ...], Field(max_length=_MAX_ORDERS)] = ()
    """Velocity in mm/s RMS at once, twice and three times the shaft speed."""


class Reading(BaseModel):
    """A point's diagnoses over an interval: the commonest state, and means of the strongest channel's levels."""

    model_config = _FINITE

    id: int = Field(ge=0, lt=2**53)
    point: Name
    time: Time
    state: State
    fault: ModeName | None = None
    level: Level | None = None
    diagnoses: Count = 1
    rpm: float | None = None
    unit: AccelerationUnit | None = None
    rms: float | None = None
    peak: float | None = None
    kurtosis: float | None = None
    velocity_rms: float | None = None
    iso_zone: Zone | None = None
    load: float | None = None
    temperature: float | None = None
    axes: list[AxisLevels] = Field(default_factory=list, max_length=_MAX_AXES)
    scores: dict[ModeName, float] = Field(default_factory=dict, max_length=_MAX_MODES)
    sizes: dict[ModeName, float] | None = Field(None, max_length=_MAX_MODES)
    """Of the modes that were found, in `unit` or in mm/s as the mode has it; and of vane pass, in mm/s."""


def summarise(point: str, diagnoses: list[Diagnosis], time: float) -> Reading:
    """The commonest state, the worse on a tie. Levels are means within that state; the peak is the highest."""
    states = Counter(diagnosis.state for diagnosis in diagnoses)
    state = max(WORST_FIRST, key=states.__getitem__)
    alike = [diagnosis for diagnosis in diagnoses if diagnosis.state == state]
    alike = [diagnosis for diagnosis in alike if diagnosis.unit == alike[-1].unit]
    # Where only bad zones can be shown, those without one must count too.
    zones = sorted((diagnosis.iso_zone for diagnosis in alike), key=lambda zone: zone or "")
    channels, scores, sizes = defaultdict(list), defaultdict(list), defaultdict[str, list[float]](list)
    for diagnosis in alike:
        for levels in diagnosis.indicators:
            channels[levels.channel].append(levels)
        for name, score in diagnosis.scores.items():
            scores[name].append(score)
        for name, size in diagnosis.sizes.items():
            sizes[name].append(size)
    return Reading(
        id=derived_number(point, diagnoses[-1].id, time),
        point=point,
        time=time,
        state=state,
        fault=Counter(diagnosis.fault for diagnosis in alike).most_common(1)[0][0],
        level=Counter(diagnosis.level for diagnosis in alike).most_common(1)[0][0],
        diagnoses=len(diagnoses),
        rpm=_mean(diagnosis.rpm for diagnosis in alike),
        unit=alike[-1].unit,
        rms=_mean(diagnosis.worst("rms") for diagnosis in alike),
        peak=max(filter(None, (diagnosis.worst("peak") for diagnosis in alike)), default=None),
        kurtosis=_mean(diagnosis.worst("kurtosis") for diagnosis in alike),
        velocity_rms=_mean(diagnosis.worst("velocity_rms") for diagnosis in alike),
        iso_zone=zones[len(zones) // 2],
        load=_mean(diagnosis.load for diagnosis in alike),
        temperature=_mean(diagnosis.temperature for diagnosis in alike),
        sizes={name: _brief(fmean(seen)) for name, seen in sizes.items() if seen} or None,
        axes=[_axis(seen) for seen in channels.values()][:_MAX_AXES],
        scores={name: _brief(fmean(seen)) for name, seen in scores.items()},
    )


def _axis(seen: list[Indicators]) -> AxisLevels:
    rms, kurtosis = _mean(levels.rms for levels in seen), _mean(levels.kurtosis for levels in seen)
    peak = max(filter(None, (levels.peak for levels in seen)), default=None)
    velocity = _mean(levels.velocity_rms for levels in seen)
    return AxisLevels(
        channel=seen[-1].channel[:100],
        direction=seen[-1].direction,
        rms=rms and _brief(rms),
        peak=peak and _brief(peak),
        kurtosis=kurtosis and _brief(kurtosis),
        velocity_rms=velocity and _brief(velocity),
        orders=tuple(_brief(_mean(order) or 0) for order in zip_longest(*(levels.orders for levels in seen))),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _brief(value: float) -> float:
    """For what is stored as text, for years."""
    return float(f"{value:.4g}")
