"""What an alarm can be about, and what one diagnosis says for or against it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from brinell.detectors.bearing.detect import BEARING
from brinell.diagnosis.advice import advice_on
from brinell.diagnosis.outlook import outlook
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.signs import describe, sentence_case, subject
from brinell.findings import Concern, Finding, Level, Topic, highest
from brinell.machine.bearing import PARTS
from brinell.machine.place import OWN_BEARING
from brinell.modes import ModeName, mode

# The last two are the cloud's to raise.
AlarmKind = Literal["bearing", "machine", "severity", "signal", "silence", "offline"]
# A level for a condition that is there, `absent` for one that was ruled out, None if the diagnosis cannot say.
Testimony = Level | Literal["absent"] | None

_TITLES = {
    "bearing": "Unfamiliar vibration",
    "severity": "High vibration",
    "signal": "Bad signal",
    "silence": "Sensor silent",
    "offline": "Gateway offline",
}
_NAMES_A_FAULT = ("imbalance", "misalignment", "looseness")
# The overall values but the velocity, each of which is a component of the kind `severity`.
_VALUES: dict[str | None, Topic] = {"level": "level", "acceleration": "acceleration", "temperature": "temperature"}


class Condition(BaseModel):
    """A mode on a component, or trouble of a kind that has neither."""

    model_config = ConfigDict(frozen=True)

    kind: AlarmKind
    component: Annotated[str, StringConstraints(max_length=400, pattern=r"^[^\x00]*$")] | None = None
    fault: ModeName | None = None

    @classmethod
    def of(cls, fault: str, component: str = OWN_BEARING) -> Condition:
        return cls(kind="bearing" if mode(fault).is_bearing else "machine", component=component, fault=fault)

    @classmethod
    def about(cls, topic: Topic) -> Condition:
        return CHANGE if topic == "change" else cls(kind="severity", component=topic if topic in _VALUES else None)

    def __eq__(self, other: object) -> bool:
        """Pydantic's own takes five times as long, and each step makes dozens."""
        return isinstance(other, Condition) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.kind, self.component, self.fault))

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.component or ''}/{self.fault or ''}"

    @property
    def title(self) -> str:
        if self.kind == "severity" and self.component:
            return "Rising vibration" if self.component == "level" else f"High {self.component}"
        if not self.fault:
            return _TITLES.get(self.kind, self.kind.capitalize())
        what = subject(self.fault, self.component or OWN_BEARING)
        if self.fault in _NAMES_A_FAULT:
            return sentence_case(what)
        return sentence_case(what.replace(mode(self.fault).title, f"{mode(self.fault).title} fault", 1))

    @property
    def is_damage(self) -> bool:
        """Of a bearing's part."""
        return self.fault in PARTS

    @property
    def is_against_the_baseline(self) -> bool:
        return self in (CHANGE, LEVEL) or self.fault == "lubrication"

    def is_within_reach_of(self, diagnosis: Diagnosis) -> bool:
        """A point may get both RMS values and samples. Neither says anything of what only the other can show."""
        if self.fault or self.is_against_the_baseline:
            return diagnosis.is_judged and diagnosis.is_of_values == (self == LEVEL)
        return diagnosis.is_judged

    def trouble(self, diagnosis: Diagnosis) -> Finding | Concern | None:
        """The diagnosis's own account of it."""
        if self.fault:
            own = (self.component, self.fault)
            return next((finding for finding in diagnosis.findings if (finding.component, finding.mode) == own), None)
        if self.kind == "severity":
            return diagnosis.concern(_VALUES.get(self.component, "velocity"))
        return diagnosis.concern("change") if self == CHANGE else None

    def testimony(self, diagnosis: Diagnosis) -> Testimony:
        if diagnosis.state == "bad_signal":
            return "plan" if self == SIGNAL else None
        if not self.is_within_reach_of(diagnosis):
            return None
        if self.fault:
            return self._on_its_mode(diagnosis)
        if self == CHANGE:
            return _on_change(diagnosis)
        return self._on_its_value(diagnosis) if self.kind == "severity" else "absent"

    def is_shown_by(self, diagnosis: Diagnosis) -> bool:
        # What release 0.1.0 stored has no concerns.
        was_changed = self == CHANGE and diagnosis.is_changed and not diagnosis.concerns and not diagnosis.findings
        was_severe = self == SEVERITY and diagnosis.iso_zone == "D" and not diagnosis.concerns
        return self.testimony(diagnosis) in ("plan", "act") or was_changed or was_severe

    def reason(self, diagnosis: Diagnosis) -> str:
        """What was seen, how it has grown, and what to do."""
        if not (trouble := self.trouble(diagnosis)):
            return " ".join(diagnosis.reasons[:2])
        if isinstance(trouble, Concern):
            seen = trouble.reason
        else:
            is_backed = trouble.basis == "growth" and not trouble.pattern
            seen = " ".join(diagnosis.reasons[:2]) if is_backed else describe(trouble)
        is_new = not trouble.trend or not diagnosis.time or trouble.trend.since >= diagnosis.time
        return " ".join(filter(None, [seen, "" if is_new else outlook(trouble, diagnosis.time), advice_on(trouble)]))

    def _on_its_value(self, diagnosis: Diagnosis) -> Testimony:
        if concern := self.trouble(diagnosis):
            return "absent" if self == LEVEL and _has_only_fallen(diagnosis) else concern.level
        if self == LEVEL:
            return "absent"
        if self.component == "temperature":
            return None if diagnosis.temperature is None else "absent"
        if self.component == "acceleration":
            return None if diagnosis.worst("rms") is None else "absent"
        # A sensor that covers only part of the band gives no good zone, yet must be able to clear what it raised.
        return None if diagnosis.worst("velocity_rms") is None else "absent"

    def _on_its_mode(self, diagnosis: Diagnosis) -> Testimony:
        if isinstance(finding := self.trouble(diagnosis), Finding):
            change = diagnosis.concern("change")
            is_unnamed = finding.certainty == "suspect" and self.is_damage and change and change.level != "watch"
            return "watch" if is_unnamed else finding.level
        if self.fault in diagnosis.faults and not diagnosis.findings:  # As release 0.1.0 made it.
            return "plan"
        if self.is_damage:
            is_masked = (
                (change := diagnosis.concern("change")) and change.level != "watch" and not is_explained(diagnosis)
            )
            return "absent" if _vouches_for_the_bearing(diagnosis) and not is_masked else None
        is_unchecked = any(self.fault in unchecked.modes for unchecked in diagnosis.unchecked)
        return "absent" if diagnosis.is_unchanged or not is_unchecked else None


# Something is wrong that no one mode accounts for.
CHANGE = Condition(kind="bearing")
# The same, in the RMS values that a sensor sends.
LEVEL = Condition(kind="severity", component="level")
SEVERITY = Condition(kind="severity")
SIGNAL = Condition(kind="signal")


def is_explained(diagnosis: Diagnosis) -> bool:
    """Whether its clear findings account for any change. Tones do not account for impacts."""
    change = diagnosis.concern("change")
    return bool(diagnosis.faults) and not (change and change.has_impacts)


def _on_change(diagnosis: Diagnosis) -> Testimony:
    # Being new to a model does not count: that says more about the model than about the machine.
    change = diagnosis.concern("change")
    if diagnosis.is_damaged:
        return highest("plan", change.level) if change else "plan"
    if change and not (change.level == "watch" and _has_only_fallen(diagnosis)):
        return change.level
    return "absent" if _vouches_for_the_bearing(diagnosis) else None


def _has_only_fallen(diagnosis: Diagnosis) -> bool:
    return bool(diagnosis.baseline and diagnosis.baseline.departed and (diagnosis.baseline.change or 0) < 0)


def _vouches_for_the_bearing(diagnosis: Diagnosis) -> bool:
    """Whether it would have shown a fault that an earlier diagnosis did."""
    if diagnosis.state == "normal" or diagnosis.is_unchanged:
        return True
    return diagnosis.state != "inconclusive" and BEARING.has_checked(diagnosis.unchecked)
