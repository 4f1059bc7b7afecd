"""What only a point's past can add to a diagnosis: trends, a time to act, a leap, and lines that have faded."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict

from brinell.diagnosis.concerns import GRAVE_RISE, VIOLENT_WEIGHT
from brinell.diagnosis.levels import PAST_THE_LIMIT
from brinell.diagnosis.schema import Diagnosis, faults_among
from brinell.diagnosis.signs import describe
from brinell.fields import DAY
from brinell.findings import Concern, Finding, TimeToAct, Trend, Trouble
from brinell.machine.place import Place
from brinell.modes import mode
from brinell.monitor.conditions import Condition
from brinell.monitor.fading import faded, is_hissing
from brinell.monitor.growth import CHANCE
from brinell.monitor.track import Peak, Track, scale_of
from brinell.monitor.warmth import Warmth
from brinell.units import SCALES, VELOCITY

# A track is forgotten once so many recordings, and so many seconds, have gone without it.
FORGOTTEN, FORGOTTEN_SECONDS = 12, DAY
# On a machine too loud for its baseline to say so, a fault is grave at this many times its size when first clear.
GRAVE_GROWTH = 20.0
# A fault has leapt if it is this many times its highest size until an hour ago, of which there must be so many.
LEAP, LEAP_SECONDS, KNOWN_SIZES = 2.0, 3600, 3
# For so many seconds after damage has shown, a hiss is its last stage. Later, a repair may have gone unrecorded.
DAMAGE_SECONDS = 90 * DAY


class Damage(BaseModel):
    """The last that had an alarm."""

    condition: Condition
    seen_at: float


class History(BaseModel):
    model_config = ConfigDict(frozen=True)

    tracks: dict[str, Track] = {}
    warmth: Warmth = Warmth()
    damage: Damage | None = None

    def of_findings(self) -> History:
        """Without the change from the baseline, and the usual temperature."""
        kept = {key: track for key, track in self.tracks.items() if not track.condition.is_against_the_baseline}
        return History(tracks=kept, damage=self.damage)


@dataclass(frozen=True)
class Moment:
    """A recording of a machine that runs."""

    diagnosis: Diagnosis
    place: Place
    time: float
    weight: float

    @property
    def rms(self) -> float:
        return (self.diagnosis.worst("rms") or 0) * scale_of(self.diagnosis.unit)


def recall(history: History, moment: Moment, alarming: Collection[Condition]) -> tuple[History, Diagnosis]:
    """The next history, and the diagnosis in its light. ``alarming`` are the point's conditions that have lasted."""
    found, warmth = moment.diagnosis, history.warmth
    if found.temperature is not None:
        warmth = warmth.after(found.temperature, moment.time)
    elif not (history.tracks or found.findings or found.concerns):
        return history, found
    tracks = _aged(history.tracks, moment)
    concerns = [_followed(concern, Condition.about(concern.about), tracks, moment) for concern in found.concerns]
    changes: dict[str, object] = {"concerns": concerns}
    findings = found.findings
    damage = _damage(history.damage, alarming, moment)
    if sunk := _sunk(history, [*alarming, *([damage.condition] if damage and is_hissing(found) else [])], found):
        findings = [*sunk, *(other for other in findings if not mode(other.mode).is_bearing)]
        # What made it `normal` says that nothing was found.
        reasons = found.reasons[1:] if found.state == "normal" else found.reasons
        hisses = {describe(other) for other in found.findings if other.mode == "lubrication"}
        reasons = [reason for reason in reasons if reason not in hisses]
        changes |= {"state": "fault", "reasons": [*map(describe, sunk), *reasons]}
    findings = [_with_the_sooner(_followed_finding(finding, tracks, moment), concerns) for finding in findings]
    return History(tracks=tracks, warmth=warmth, damage=damage), with_findings(
        found.model_copy(update=changes), findings
    )


def with_findings(found: Diagnosis, findings: list[Finding]) -> Diagnosis:
    findings = sorted(findings, key=lambda finding: finding.gravity, reverse=True)
    faults = faults_among(findings) if findings else found.faults
    return found.model_copy(update={"findings": findings, "faults": faults, "fault": faults[0] if faults else None})


def _damage(known: Damage | None, alarming: Collection[Condition], moment: Moment) -> Damage | None:
    if condition := next((own for own in alarming if own.is_damage), None):
        return Damage(condition=condition, seen_at=moment.time)
    return known if known and abs(moment.time - known.seen_at) < DAMAGE_SECONDS else None


def _sunk(history: History, alarming: Collection[Condition], found: Diagnosis) -> list[Finding]:
    tracks = {condition: history.tracks.get(_key(condition, found.unit)) for condition in alarming}
    stand_ins = (faded(condition, track.peak if track else None, found) for condition, track in tracks.items())
    return [finding for finding in stand_ins if finding]


def _aged(tracks: dict[str, Track], moment: Moment) -> dict[str, Track]:
    def missed(track: Track) -> float:
        return track.missed + (moment.weight if track.condition.is_within_reach_of(moment.diagnosis) else 0)

    return {
        key: track.model_copy(update={"missed": missed(track)})
        for key, track in tracks.items()
        if track.missed < FORGOTTEN or abs(moment.time - track.seen_at) < FORGOTTEN_SECONDS
    }


def _followed_finding(finding: Finding, tracks: dict[str, Track], moment: Moment) -> Finding:
    condition = Condition.of(finding.mode, finding.component)
    size, is_clear = (finding.size or 0) * scale_of(finding.unit), finding.certainty == "clear"
    clear = Peak(size=size, rms=moment.rms, rpm=moment.diagnosis.rpm) if is_clear and size else None
    key, track = _track_of(condition, finding.unit, tracks, moment)
    track = tracks[key] = track.finding(moment.time, moment.rms, clear)
    if size and finding.unit != VELOCITY and not moment.place.nameplate.acceleration_limits:
        finding = finding.model_copy(update={"limit": _limit(finding, track, moment.diagnosis)})
    if clear and finding.level != "act":
        finding = _risen(finding, track, moment.time)
    return _followed(finding, condition, tracks, moment)


def _limit(finding: Finding, track: Track, found: Diagnosis) -> float | None:
    # A fault that was there from the first day leaves no baseline. The vibration of that day stands in.
    stand_in = 0 if found.baseline and found.baseline.rms else GRAVE_RISE * track.first_rms
    own = [limit / scale_of(finding.unit) for limit in (stand_in, GRAVE_GROWTH * track.first_size) if limit]
    return min(filter(None, [*own, finding.limit]), default=None)


def _risen(finding: Finding, track: Track, time: float) -> Finding:
    if not finding.size or not finding.limit:
        return finding
    if finding.size >= finding.limit:
        return finding.model_copy(update={"level": "act", "grounds": PAST_THE_LIMIT})
    earlier = track.sizes_before(time - LEAP_SECONDS)
    leap = finding.size * scale_of(finding.unit) / max(earlier) if len(earlier) >= KNOWN_SIZES else 0
    if leap < LEAP or finding.size < finding.limit / GRAVE_RISE:
        return finding
    grounds = f"It has leapt to {leap:.1f} times its highest size so far."
    return finding.model_copy(update={"level": "act", "grounds": grounds, "weight": VIOLENT_WEIGHT})


def _followed[Kind: Trouble](trouble: Kind, condition: Condition, tracks: dict[str, Track], moment: Moment) -> Kind:
    """With its trend. Its track in ``tracks`` is brought up to date."""
    scale = scale_of(trouble.unit)
    key, track = _track_of(condition, trouble.unit, tracks, moment)
    size, limit = trouble.size and trouble.size * scale, trouble.limit and trouble.limit * scale
    is_repeated = isinstance(trouble, Finding) and moment.diagnosis.evidence_age  # It would pass for a lack of scatter.
    track = tracks[key] = track.seeing(moment.time, None if is_repeated else size, limit)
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


def _track_of(condition: Condition, unit: str | None, tracks: dict[str, Track], moment: Moment) -> tuple[str, Track]:
    key = _key(condition, unit)
    return key, tracks.get(key) or Track(condition=condition, since=moment.time, seen_at=moment.time)


def _key(condition: Condition, unit: str | None) -> str:
    """Sizes in units that cannot be converted are tracked apart."""
    return f"{condition.key} in {'m/s2' if unit in SCALES else unit}"


def _date(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
