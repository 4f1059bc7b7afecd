"""An alarm is a condition that lasts. One rule serves a stream and one burst an hour."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from brinell.fields import Id, LongText, Time
from brinell.findings import Level
from brinell.monitor.conditions import Condition, Testimony

# `superseded` ends an alarm whose trouble has got a better name, and under that an alarm of its own.
Change = Literal["raised", "updated", "cleared", "superseded"]

# Each bad recording adds its weight, and each good one takes half its weight off.
# A condition lasts from when the sum reaches LASTING until it is back at 0.
LASTING = 3.0
RECOVERY = 0.5
# A burst weighs 1, and so do this many seconds of a stream.
STREAM_SECONDS = 5.0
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


class Watch(_Fixed):
    """What one point has lately seen of one condition."""

    condition: Condition
    weight: float = 0
    urgency: float = 0
    """The same sum, of the recordings that were at `act`."""
    is_lasting: bool = False
    alarm: Alarm | None = None

    @classmethod
    def behind(cls, alarm: Alarm) -> Watch:
        """For an alarm that was raised elsewhere. It takes a whole recovery to clear."""
        return cls(condition=alarm.condition, weight=LASTING, is_lasting=True, alarm=alarm)

    @property
    def is_over(self) -> bool:
        return self.weight < _ROUNDING

    @property
    def level(self) -> Level:
        return "act" if _has_lasted(self.urgency) else "plan"

    def weighing(self, testimony: Testimony, weight: float) -> Watch:
        if testimony is None:
            return self
        total = _moved(self.weight, testimony != "absent", weight)
        return Watch(
            condition=self.condition,
            weight=total,
            urgency=_moved(self.urgency, testimony == "act", weight),
            is_lasting=self.is_lasting or _has_lasted(total),
            alarm=self.alarm,
        )

    def holding(self, alarm: Alarm | None) -> Watch:
        return self.model_copy(update={"alarm": alarm})


def weight_of(seconds: float, *, is_burst: bool) -> float:
    return 1.0 if is_burst else min(seconds / STREAM_SECONDS, 1.0)


def _moved(total: float, is_bad: bool, weight: float) -> float:
    return min(max(total + (weight if is_bad else -RECOVERY * weight), 0), LASTING)


def _has_lasted(total: float) -> bool:
    return total > LASTING - _ROUNDING
