"""One fault is heard at several of a machine's points. It is told once, where it is strongest."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from brinell.diagnosis.schema import Diagnosis
from brinell.findings import Finding
from brinell.machine.place import Place
from brinell.monitor.alarms import Voice, Watch
from brinell.monitor.conditions import Condition
from brinell.monitor.life import PointLife
from brinell.monitor.silence import seconds_to_silence
from brinell.monitor.track import scale_of

# Two points hear the same fault if its rates agree within this share, which allows for slip and a belt's creep.
SAME_RATE = 0.025
# An alarm moves to a point that hears its fault this many times as strongly. Less may be the load of the moment.
STRONGER = 1.5
# A voice's size is a mean over about so many recordings.
_RECENT = 6


class Witness(NamedTuple):
    point: str
    watch: Watch
    voice: Voice


def voice_of(finding: Finding, place: Place, before: Voice | None = None, pause: float = 0) -> Voice | None:
    """None for a finding with no rate, such as a hiss: that does not travel far."""
    if not finding.order:
        return None
    size = (finding.size or 0) * scale_of(finding.unit) or finding.score
    unit = finding.unit and "known" if finding.size else "score"
    if before and before.unit == unit:
        size = before.size * (size / before.size) ** (1 / _RECENT)
    pace = place.machine.ratio(place.shaft) if place.shaft else place.rpm
    return Voice(order=finding.order, pace=pace, size=max(size, 1e-12), unit=unit, pause=pause)


def witnesses(
    lives: Mapping[str, PointLife], own: str, condition: Condition, voice: Voice | None, time: float, pause: float
) -> Iterator[Witness]:
    """The machine's other points that hear the same fault. With no mode in ``condition``, a bearing's of any part."""
    if not voice:
        return
    for point, watch in ((point, watch) for point, life in lives.items() if point != own for watch in life.watches):
        is_alike = watch.condition.fault == condition.fault if condition.fault else watch.condition.is_damage
        if watch.voice and is_alike and _is_same_rate(voice, watch.voice):
            # A point that has no alarm speaks for a fault until it is silent.
            patience = seconds_to_silence(max(pause, watch.voice.pause))
            if watch.alarm or (abs(time - watch.seen_at) <= patience and not watch.lull):
                yield Witness(point, watch, watch.voice)


def is_stronger(voice: Voice, other: Voice, margin: float = 1) -> bool:
    return voice.unit == other.unit and voice.size > margin * other.size


def speaker(voice: Voice, others: list[Witness], *, has_alarm: bool) -> Witness | None:
    """The one who speaks for the fault; None if that is the point with this ``voice``."""
    if holder := next((other for other in others if other.watch.alarm), None):
        is_movable = holder.watch.alarm and not holder.watch.alarm.is_closed
        if not (is_movable and is_stronger(voice, holder.voice, 1 if has_alarm else STRONGER)):
            return holder
    stronger = [other for other in others if not has_alarm and is_stronger(other.voice, voice)]
    return max(stronger, key=lambda other: other.voice.size, default=None)


def placed(diagnosis: Diagnosis, speakers: Mapping[Condition, Witness], place: Place) -> Diagnosis:
    """With each finding that another point speaks for placed there."""
    findings = []
    for finding in diagnosis.findings:
        if other := speakers.get(Condition.of(finding.mode, finding.component)):
            named = other.watch.condition.component or ""
            component = named if place.shares(named) else finding.component
            finding = finding.model_copy(update={"strongest_at": other.point, "component": component})
        findings.append(finding)
    return diagnosis.model_copy(update={"findings": findings}) if speakers else diagnosis


def _is_same_rate(one: Voice, other: Voice) -> bool:
    paces = (one.pace, other.pace) if one.pace and other.pace else (1, 1)
    return math.isclose(one.order * paces[0], other.order * paces[1], rel_tol=SAME_RATE)
