"""What an alarm can be about, and what one diagnosis says for or against it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from brinell.detectors.bearing.detect import BEARING
from brinell.diagnosis.explain import describe, sentence_case, subject
from brinell.diagnosis.levels import level_of
from brinell.diagnosis.schema import Diagnosis
from brinell.findings import Finding, Level
from brinell.machine.place import OWN_BEARING
from brinell.modes import ModeName, mode

# The last two are the cloud's to raise.
AlarmKind = Literal["bearing", "machine", "severity", "signal", "silence", "offline"]
# A level for a condition that is there, `absent` for one that was ruled out, None if the diagnosis cannot say.
Testimony = Level | Literal["absent"] | None

_TITLES = {
    "bearing": "Unfamiliar vibration",
    "severity": "Vibration in ISO zone D",
    "signal": "Bad signal",
    "silence": "Sensor silent",
    "offline": "Gateway offline",
}


class Condition(BaseModel):
    """A mode on a component, or trouble of a kind that has neither."""

    model_config = ConfigDict(frozen=True)

    kind: AlarmKind
    component: Annotated[str, StringConstraints(max_length=400, pattern=r"^[^\x00]*$")] | None = None
    fault: ModeName | None = None

    @classmethod
    def of(cls, fault: str, component: str = OWN_BEARING) -> Condition:
        return cls(kind="bearing" if mode(fault).is_bearing else "machine", component=component, fault=fault)

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.component or ''}/{self.fault or ''}"

    @property
    def title(self) -> str:
        if not self.fault:
            return _TITLES.get(self.kind, self.kind.capitalize())
        what = subject(self.fault, self.component or OWN_BEARING)
        return sentence_case(what.replace(mode(self.fault).title, f"{mode(self.fault).title} fault", 1))

    def testimony(self, diagnosis: Diagnosis) -> Testimony:
        if diagnosis.state == "bad_signal":
            return "plan" if self == SIGNAL else None
        if diagnosis.state == "stopped" or (diagnosis.state == "inconclusive" and not diagnosis.indicators):
            return None
        if self.fault:
            return self._on_its_mode(diagnosis)
        if self == CHANGE:
            return _on_change(diagnosis)
        return _on_severity(diagnosis) if self == SEVERITY else "absent"

    def is_shown_by(self, diagnosis: Diagnosis) -> bool:
        return self.testimony(diagnosis) not in (None, "absent")

    def reason(self, diagnosis: Diagnosis) -> str:
        if self == SEVERITY:
            return f"The vibration is {diagnosis.worst('velocity_rms'):.1f} mm/s RMS, in ISO zone {diagnosis.iso_zone}."
        finding = self._finding(diagnosis)
        return (
            describe(finding)
            if finding and finding.basis not in ("growth", "model")
            else " ".join(diagnosis.reasons[:2])
        )

    def _finding(self, diagnosis: Diagnosis) -> Finding | None:
        own = (self.component, self.fault)
        return next((finding for finding in diagnosis.findings if (finding.component, finding.mode) == own), None)

    def _on_its_mode(self, diagnosis: Diagnosis) -> Testimony:
        if finding := self._finding(diagnosis):
            return None if finding.level == "watch" else finding.level  # Weaker evidence is no recovery.
        if self.fault in diagnosis.faults and not diagnosis.findings:  # As release 0.1.0 made it.
            return "plan"
        if self.kind == "bearing":
            return "absent" if _vouches_for_the_bearing(diagnosis) else None
        is_unchecked = any(self.fault in unchecked.modes for unchecked in diagnosis.unchecked)
        return "absent" if diagnosis.is_unchanged or not is_unchecked else None


# Something is wrong that no one mode accounts for.
CHANGE = Condition(kind="bearing")
SEVERITY = Condition(kind="severity")
SIGNAL = Condition(kind="signal")


def _on_change(diagnosis: Diagnosis) -> Testimony:
    # Being new to a model does not count: that says more about the model than about the machine.
    if diagnosis.state == "fault" or diagnosis.is_changed:
        return level_of("clear", diagnosis.indicators, diagnosis.baseline)
    return "absent" if _vouches_for_the_bearing(diagnosis) else None


def _on_severity(diagnosis: Diagnosis) -> Testimony:
    if diagnosis.iso_zone == "D":
        return "act"
    # A sensor that covers only part of the band gives no good zone, yet must be able to clear what it raised.
    return None if diagnosis.worst("velocity_rms") is None else "absent"


def _vouches_for_the_bearing(diagnosis: Diagnosis) -> bool:
    """Whether it would have shown a fault that an earlier diagnosis did."""
    if diagnosis.state == "normal" or diagnosis.is_unchanged:
        return True
    return diagnosis.state != "inconclusive" and BEARING.has_checked(diagnosis.unchecked)
