"""An alarm is a condition that lasts. One rule serves a stream and one burst an hour."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from brinell.diagnosis.schema import Diagnosis
from brinell.fields import DAY, Id, LongText, Time
from brinell.findings import Concern, Finding, Level
from brinell.monitor.conditions import CHANGE, Condition, Testimony

# `superseded` ends an alarm whose trouble has got a better name, and under that an alarm of its own.
Change = Literal["raised", "updated", "cleared", "superseded"]

# Each bad recording adds its weight, and each good one takes half its weight off.
# A condition lasts from when the sum reaches LASTING until it is back at 0.
LASTING = 3.0
RECOVERY = 0.5
# Until it lasts, a clear signature is forgotten this slowly, since it may come and go. A change must be unbroken.
LINGERING, FLEETING = 0.1, 1.0
# What has cleared so often, and was back within so many seconds each time, comes with the shifts. It must then stay
# away for this many times its longest absence.
RELAPSES, RELAPSE_SECONDS, PATIENCE = 2, 7 * DAY, 1.5
# A burst weighs 1, and so do this many seconds of a stream.
STREAM_SECONDS = 5.0
# After a pause of so many seconds, as on a route, a recording weighs this much, and a clear signature is enough.
RARE_SECONDS, RARE_WEIGHT = 5 * DAY, 1.5
# Knocks count for the time that they go on: so many seconds weigh 1, and no recording weighs more than the second.
KNOCK_SECONDS, KNOCK_WEIGHT = 2 * 3600, 0.5
_ROUNDING = 1e-9


class _Fixed(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Alarm(_Fixed):
    id: Id
    condition: Condition
    level: Level
    """It only rises."""
    since: Time
    reason: LongText = ""
    is_closed: bool = False
    """A person has seen it at this level. It stays, so that the same condition opens no other."""
    shelved_until: Time | None = None


class Sighting(NamedTuple):
    """What one recording says of one condition."""

    testimony: Testimony
    time: float
    weight: float
    added: float
    """What it weighs towards an alarm, if it shows the condition."""
    has_signature: bool = False


class Voice(_Fixed):
    """How one point hears a fault."""

    order: float
    pace: float | None
    """Its shaft's speed, on a scale that the machine's points share."""
    size: float
    unit: str | None
    """Sizes can be compared if this is the same."""
    pause: float
    """In seconds, between the point's recordings."""


class Watch(_Fixed):
    """What one point has lately seen of one condition."""

    condition: Condition
    weight: float = 0
    urgency: float = 0
    """The same sum, of the recordings that were at `act`."""
    is_lasting: bool = False
    alarm: Alarm | None = None
    has_signature: bool = False
    """Its last sighting was clear by its lines alone."""
    seen_at: float = 0
    lull: float = 0
    """The weight of the recordings since then."""
    clearings: int = 0
    patience: float = 0
    """The lull that it takes to clear."""
    voice: Voice | None = None

    @classmethod
    def behind(cls, alarm: Alarm) -> Watch:
        """For an alarm that was raised elsewhere. It takes a whole recovery to clear."""
        return cls(condition=alarm.condition, weight=LASTING, is_lasting=True, alarm=alarm)

    @property
    def is_active(self) -> bool:
        return self.weight > _ROUNDING or self.is_lasting

    @property
    def level(self) -> Level:
        return "act" if _has_lasted(self.urgency) else "plan"

    def weighing(self, sighting: Sighting) -> Watch:
        testimony, weight = sighting.testimony, sighting.weight
        if testimony in ("plan", "act"):
            return self._sighted(sighting)
        if self.is_lasting:
            taken = RECOVERY * weight * (testimony == "absent")  # Weaker evidence is no recovery.
        elif self.condition == CHANGE:
            taken = FLEETING * weight
        else:
            is_lingering = self.has_signature or (self.condition.fault and testimony == "watch")
            taken = (LINGERING if is_lingering else RECOVERY) * weight
        total, lull = max(self.weight - taken, 0), 0 if testimony == "watch" else self.lull + weight
        is_over = self.is_lasting and total < _ROUNDING and lull >= self.patience
        is_recent = abs(sighting.time - self.seen_at) < RELAPSE_SECONDS
        return self.model_copy(
            update={
                "weight": total,
                "urgency": max(self.urgency - taken, 0),
                "is_lasting": self.is_lasting and not is_over,
                "lull": lull,
                "clearings": self.clearings + is_over if is_recent or self.is_lasting else 0,
            }
        )

    def holding(self, alarm: Alarm | None) -> Watch:
        return self.model_copy(update={"alarm": alarm})

    def _sighted(self, sighting: Sighting) -> Watch:
        added = sighting.added
        total = min(self.weight + added, LASTING)
        urgency = self.urgency + added if sighting.testimony == "act" else self.urgency - RECOVERY * sighting.weight
        if sighting.testimony == "act" and added > 1 and _has_lasted(total):  # A jump does not wait twice.
            urgency = LASTING
        return self.model_copy(
            update={
                "weight": total,
                "urgency": min(max(urgency, 0), LASTING),
                "is_lasting": self.is_lasting or _has_lasted(total),
                "has_signature": sighting.has_signature,
                "seen_at": sighting.time,
                "lull": 0,
                "patience": max(self.patience, PATIENCE * self.lull) if self.clearings >= RELAPSES else 0,
            }
        )


def weight_of(seconds: float, pause: float | None, *, is_burst: bool) -> float:
    """``pause`` is the time since the point's last recording. Values that have no length stand for that time."""
    weight = 1.0 if is_burst else min((seconds or (STREAM_SECONDS if pause is None else pause)) / STREAM_SECONDS, 1.0)
    return RARE_WEIGHT if weight == 1 and pause is not None and pause >= RARE_SECONDS else weight


def sighting_of(condition: Condition, diagnosis: Diagnosis, time: float, weight: float, pause: float) -> Sighting:
    trouble = condition.trouble(diagnosis)
    has_signature = (
        isinstance(trouble, Finding)
        and trouble.certainty == "clear"
        and trouble.score >= 1
        and trouble.basis != "growth"
    )
    added = weight * (trouble.weight if trouble else 1)
    if has_signature and weight == RARE_WEIGHT:
        added = LASTING
    elif isinstance(trouble, Concern) and trouble.is_knock:
        added = min(pause / KNOCK_SECONDS, KNOCK_WEIGHT * weight)
    return Sighting(condition.testimony(diagnosis), time, weight, added, has_signature)


def _has_lasted(total: float) -> bool:
    return total > LASTING - _ROUNDING
