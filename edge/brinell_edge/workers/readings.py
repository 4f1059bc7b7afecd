"""Summing a point's diagnoses up into one reading."""

import secrets
from collections import Counter
from statistics import fmean

from brinell.diagnosis.schema import WORST_FIRST, Diagnosis
from brinell.machine.bearing import PARTS
from brinell.messages.uplink import Reading


def summarise(point: str, diagnoses: list[Diagnosis], time: float) -> Reading:
    """The commonest state, the worse on a tie. Levels are means within that state; the peak is the highest."""
    states = Counter(diagnosis.state for diagnosis in diagnoses)
    state = max(WORST_FIRST, key=states.__getitem__)
    alike = [diagnosis for diagnosis in diagnoses if diagnosis.state == state]
    alike = [diagnosis for diagnosis in alike if diagnosis.unit == alike[-1].unit]
    # Where only bad zones can be shown, those without one must count too.
    zones = sorted((diagnosis.iso_zone for diagnosis in alike), key=lambda zone: zone or "")
    return Reading(
        id=secrets.randbits(53),
        point=point,
        time=time,
        state=state,
        fault=Counter(diagnosis.fault for diagnosis in alike).most_common(1)[0][0],
        diagnoses=len(diagnoses),
        rpm=_mean([diagnosis.rpm for diagnosis in alike]),
        unit=alike[-1].unit,
        rms=_mean([diagnosis.worst("rms") for diagnosis in alike]),
        peak=max(filter(None, (diagnosis.worst("peak") for diagnosis in alike)), default=None),
        kurtosis=_mean([diagnosis.worst("kurtosis") for diagnosis in alike]),
        velocity_rms=_mean([diagnosis.worst("velocity_rms") for diagnosis in alike]),
        iso_zone=zones[len(zones) // 2],
        **{part: _mean([diagnosis.scores.get(part) for diagnosis in alike]) for part in PARTS},
    )


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
