"""What only a point's past can add to a diagnosis: trends, a time to act, a leap, and lines that have faded."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict

from brinell.baseline.normal import DAY
from brinell.detectors.bearing.detect import BEARING
from brinell.diagnosis.concerns import GRAVE_RISE, VIOLENT_WEIGHT
from brinell.diagnosis.explain import describe
from brinell.diagnosis.levels import PAST_THE_LIMIT
from brinell.diagnosis.schema import Diagnosis, faults_among
from brinell.findings import Concern, Finding, TimeToAct, Trend, Trouble
from brinell.machine.place import Place
from brinell.modes import mode
from brinell.monitor.conditions import Condition
from brinell.monitor.growth import CHANCE
from brinell.monitor.track import Peak, Track
from brinell.units import SCALES

# A track is forgotten once so many recordings, and so many seconds, have gone without it.
FORGOTTEN, FORGOTTEN_SECONDS = 12, DAY
# On a machine too loud for its baseline to say so, a fault is grave at this many times its size when first clear.
GRAVE_GROWTH = 20.0
# A fault has leapt if it is this many times its highest size until an hour ago, of which there must be so many.
LEAP, LEAP_SECONDS, KNOWN_SIZES = 2.0, 3600, 3
# Lines that made this share of the RMS cannot go while the second share of that RMS stays, unless the floor has risen.
STRONG_LINES, STILL_LOUD = 0.5, 0.9
# Weaker ones have faded if the RMS is this many times what it was. The speed must be within the share.
DROWNED, SAME_SPEED = 3.0, 0.1
# The usual temperature is a mean over about so many seconds, and counts after the second.
WARMTH_SECONDS, WARMTH_KNOWN = 14 * DAY, 3 * DAY


class Warmth(BaseModel):
    model_config = ConfigDict(frozen=True)

    mean: float
    time: float
    seconds: float = 0

    def after(self, temperature: float, time: float) -> Warmth:
        """A long pause counts as a day, so that one reading does not replace all before it."""
        pause = min(abs(time - self.time), DAY)
        seconds = min(self.seconds + pause, WARMTH_SECONDS)
        share = pause / seconds if seconds else 1
        return Warmth(mean=self.mean + share * (temperature - self.mean), time=time, seconds=seconds)


class History(BaseModel):
    model_config = ConfigDict(frozen=True)

    tracks: dict[str, Track] = {}
    warmth: Warmth | None = None

    @property
    def usual_temperature(self) -> float | None:
        return self.warmth.mean if self.warmth and self.warmth.seconds >= WARMTH_KNOWN else None

    def of_findings(self) -> History:
        """Without the change from the baseline, and the usual temperature."""
        return History(
            tracks={key: track for key, track in self.tracks.items() if not key.startswith(("change ", "level "))}
        )


@dataclass(frozen=True)
class Moment:
    """A recording of a machine that runs."""

    diagnosis: Diagnosis
    place: Place
    time: float
    weight: float

    @property
    def rms(self) -> float:
        return (self.diagnosis.worst("rms") or 0) * _scale(self.diagnosis.unit)


def recall(history: History, moment: Moment, alarming: Collection[Condition]) -> tuple[History, Diagnosis]:
    """The next history, and the diagnosis in its light. ``alarming`` are the point's conditions that have lasted."""
    found, warmth = moment.diagnosis, history.warmth
    if found.temperature is not None:
        warmth = (warmth or Warmth(mean=found.temperature, time=moment.time)).after(found.temperature, moment.time)
    elif not (history.tracks or found.findings or found.concerns):
        return history, found
    tracks = _aged(history.tracks, moment)
    faded = [_faded(condition, found) for condition in alarming if _has_faded(condition, history, moment)]
    concerns = [_followed(concern, _key(concern.about, concern.unit), tracks, moment) for concern in found.concerns]
    findings = []
    for finding in faded or found.findings:
        key = _key(Condition.of(finding.mode, finding.component).key, finding.unit)
        findings.append(_with_the_sooner(_followed_finding(finding, key, tracks, moment), concerns))
    changes: dict[str, object] = {"concerns": concerns}
    if faded:
        findings += [other for other in found.findings if not mode(other.mode).is_bearing]
        changes |= {"state": "fault", "reasons": [*map(describe, faded), *found.reasons[found.state == "normal" :]]}
    return History(tracks=tracks, warmth=warmth), with_findings(found.model_copy(update=changes), findings)


def with_findings(found: Diagnosis, findings: list[Finding]) -> Diagnosis:
    findings = sorted(findings, key=lambda finding: finding.gravity, reverse=True)
    faults = faults_among(findings) if findings else found.faults
    return found.model_copy(update={"findings": findings, "faults": faults, "fault": faults[0] if faults else None})


def _aged(tracks: dict[str, Track], moment: Moment) -> dict[str, Track]:
    """RMS values miss only what they could have shown."""
    could_show = ("level ", "velocity ", "acceleration ", "temperature ") if moment.diagnosis.is_of_values else ("",)
    return {
        key: track.model_copy(update={"missed": track.missed + moment.weight * key.startswith(could_show)})
        for key, track in tracks.items()
        if track.missed < FORGOTTEN or abs(moment.time - track.seen_at) < FORGOTTEN_SECONDS
    }


def _followed_finding(finding: Finding, key: str, tracks: dict[str, Track], moment: Moment) -> Finding:
    size, is_clear = (finding.size or 0) * _scale(finding.unit), finding.certainty == "clear"
    clear = Peak(size=size, rms=moment.rms, rpm=moment.diagnosis.rpm) if is_clear and size else None
    track = tracks.get(key) or Track(since=moment.time, seen_at=moment.time)
    track = tracks[key] = track.finding(moment.time, moment.rms, clear)
    if size and not moment.place.nameplate.acceleration_limits:
        finding = finding.model_copy(update={"limit": _limit(finding, track, moment.diagnosis)})
    if clear and finding.level != "act":
        finding = _risen(finding, track, moment.time)
    return _followed(finding, key, tracks, moment)


def _limit(finding: Finding, track: Track, found: Diagnosis) -> float | None:
    # A fault that was there from the first day leaves no baseline. The vibration of that day stands in.
    stand_in = 0 if found.baseline and found.baseline.rms else GRAVE_RISE * track.first_rms
    own = [limit / _scale(finding.unit) for limit in (stand_in, GRAVE_GROWTH * track.first_size) if limit]
    return min(filter(None, [*own, finding.limit]), default=None)


def _risen(finding: Finding, track: Track, time: float) -> Finding:
    if not finding.size or not finding.limit:
        return finding
    if finding.size >= finding.limit:
        return finding.model_copy(update={"level": "act", "grounds": PAST_THE_LIMIT})
    earlier = track.sizes_before(time - LEAP_SECONDS)
    leap = finding.size * _scale(finding.unit) / max(earlier) if len(earlier) >= KNOWN_SIZES else 0
    if leap < LEAP or finding.size < finding.limit / GRAVE_RISE:
        return finding
    grounds = f"It has leapt to {leap:.1f} times its highest size so far."
    return finding.model_copy(update={"level": "act", "grounds": grounds, "weight": VIOLENT_WEIGHT})


def _followed[Kind: Trouble](trouble: Kind, key: str, tracks: dict[str, Track], moment: Moment) -> Kind:
    """With its trend. Its track in ``tracks`` is brought up to date."""
    scale, track = _scale(trouble.unit), tracks.get(key) or Track(since=moment.time, seen_at=moment.time)
    size, limit = trouble.size and trouble.size * scale, trouble.limit and trouble.limit * scale
    track = tracks[key] = track.seeing(moment.time, size, limit)
    growth, act = track.growth() if size else None, None
    if growth and growth.until and trouble.level != "act":
        earliest, latest = (_date(max(track.steps[-1].time + seconds, moment.time)) for seconds in growth.until)
        act = TimeToAct(earliest=earliest, latest=latest, chance=CHANCE) if latest > _date(moment.time) else None
    trend = Trend(since=_date(track.since), per_day=growth and growth.per_second * DAY / scale, act=act)
    return trouble.model_copy(update={"trend": trend})


def _with_the_sooner(finding: Finding, concerns: list[Concern]) -> Finding:
    """A clear finding is `act` as soon as any concern is."""
    if not finding.trend or not (own := finding.trend.act):
        return finding
    for other in (concern.trend.act for concern in concerns if concern.trend):
        if other and other.latest < own.latest:
            own = own.model_copy(update={"earliest": min(own.earliest, other.earliest), "latest": other.latest})
    return finding.model_copy(update={"trend": finding.trend.model_copy(update={"act": own})})


def _has_faded(condition: Condition, history: History, moment: Moment) -> bool:
    found, track = moment.diagnosis, history.tracks.get(_key(condition.key, moment.diagnosis.unit))
    if condition.kind != "bearing" or not condition.fault or any(mode(fault).is_bearing for fault in found.faults):
        return False
    if (change := found.concern("change")) and change.level == "act":
        return True
    if not track or not (peak := track.peak) or not BEARING.has_checked(found.unchecked):
        return False
    if peak.rpm and found.rpm and abs(found.rpm / peak.rpm - 1) > SAME_SPEED:
        return False
    if (
        found.baseline
        and found.baseline.change is not None
        and not (found.baseline.departed and found.baseline.change > 0)
    ):
        return False
    return moment.rms >= peak.rms * (STILL_LOUD if peak.size >= STRONG_LINES * peak.rms else DROWNED)


def _faded(condition: Condition, found: Diagnosis) -> Finding:
    change = found.concern("change")
    return Finding(
        component=condition.component or "",
        mode=condition.fault or "",
        certainty="clear",
        level="act",
        grounds="Its lines have faded into a rising floor.",
        unit=found.unit,
        score=found.scores.get(condition.fault or "", 0),
        basis="floor",
        stage=4,
        weight=VIOLENT_WEIGHT if change and change.weight > 1 else 1,
    )


def _key(subject: str, unit: str | None) -> str:
    """Sizes in units that cannot be converted are tracked apart."""
    return f"{subject} in {'m/s2' if unit in SCALES else unit}"


def _scale(unit: str | None) -> float:
    return SCALES.get(unit or "", 1)


def _date(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
