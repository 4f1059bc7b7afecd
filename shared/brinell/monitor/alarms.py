"""Alarms: a diagnosis that persists. One rule serves a stream and one burst an hour."""

from typing import Literal

from pydantic import BaseModel

from brinell.diagnosis.schema import Diagnosis
from brinell.machine.bearing import Part

AlarmKind = Literal["bearing", "severity", "signal"]
Change = Literal["raised", "updated", "cleared"]

# Each bad recording adds its weight to a level and each good one takes half its weight off.
# The alarm opens when the level reaches OPEN, and clears only when it is back at 0.
OPEN = 3.0
RECOVERY = 0.5
# A burst weighs 1, and so do this many seconds of a stream.
STREAM_SECONDS = 5.0


class Watch(BaseModel):
    """The state of one kind of alarm at one point."""

    level: float = 0
    is_open: bool = False
    fault: Part | None = None
    candidate: Part | None = None
    """Another part, named once. It takes a second time to rename an open alarm."""

    def update(self, is_bad: bool, weight: float, fault: Part | None) -> Change | None:
        self.level = min(max(self.level + (weight if is_bad else -RECOVERY * weight), 0), OPEN)
        renamed = fault is not None and fault != self.fault and (self.fault is None or fault == self.candidate)
        if fault:
            self.candidate = fault
        if renamed:
            self.fault = fault
        if self.level < 1e-9:
            was_open, self.is_open, self.fault = self.is_open, False, None
            return "cleared" if was_open else None
        if not self.is_open and self.level > OPEN - 1e-9:
            self.is_open = True
            return "raised"
        return "updated" if self.is_open and renamed else None


class Alarms(BaseModel):
    """Plain data: store it with `model_dump_json`."""

    watches: dict[AlarmKind, Watch] = {"bearing": Watch(), "severity": Watch(), "signal": Watch()}

    def update(self, diagnosis: Diagnosis, *, is_burst: bool) -> dict[AlarmKind, Change]:
        weight = 1.0 if is_burst else min(diagnosis.seconds / STREAM_SECONDS, 1.0)
        changes = {
            kind: self.watches[kind].update(is_bad, weight, diagnosis.fault if kind == "bearing" else None)
            for kind, is_bad in _testimony(diagnosis).items()
        }
        return {kind: change for kind, change in changes.items() if change}


def _testimony(diagnosis: Diagnosis) -> dict[AlarmKind, bool]:
    """For or against each kind. A recording that could not check a kind says nothing about it."""
    if diagnosis.state == "stopped" or (diagnosis.state == "inconclusive" and not diagnosis.indicators):
        return {}
    if diagnosis.state == "bad_signal":
        return {"signal": True}
    testimony: dict[AlarmKind, bool] = {"signal": False}
    # A sensor that covers only part of the band gives no good zone, yet must be able to clear what it raised.
    if diagnosis.iso_zone or diagnosis.worst("velocity_rms") is not None:
        testimony["severity"] = diagnosis.iso_zone == "D"
    # Being new to a model says more about the model than about the bearing.
    changed = diagnosis.impact_hz is not None or (diagnosis.baseline is not None and diagnosis.baseline.departed)
    if diagnosis.state == "fault" or changed or diagnosis.state == "normal":
        testimony["bearing"] = diagnosis.state != "normal"
    return testimony
