"""One diagnosis more in the life of a machine."""

from collections.abc import Mapping
from typing import NamedTuple

from brinell.diagnosis.schema import Diagnosis
from brinell.monitor import pace, voices
from brinell.monitor.alarms import weight_of
from brinell.monitor.conditions import CHANGE, SIGNAL, Condition
from brinell.monitor.heard import Heard
from brinell.monitor.history import Moment, recall, with_findings
from brinell.monitor.life import Event, PointLife
from brinell.monitor.turn import Turn

# By point.
MachineLife = Mapping[str, PointLife]
_WAS_WORSE = "It has been worse, and a line that falls is no recovery."


class Stepped(NamedTuple):
    lives: MachineLife
    events: list[Event]
    diagnosis: Diagnosis
    """With what the point's history adds: trends, and levels that it has raised."""


def step(machine: MachineLife, heard: Heard) -> Stepped:
    """The machine's next life, and what happened to its alarms. Equal arguments give equal results."""
    life = machine.get(heard.point) or PointLife()
    pause = None if life.heard_at is None else abs(heard.time - life.heard_at)
    weight = weight_of(heard.diagnosis.seconds, pause, is_burst=heard.is_burst)
    life, diagnosis = _remembering(life, heard, weight)
    turn = Turn(heard, diagnosis, weight, pause or 0, {**machine, heard.point: life})
    found = [Condition.of(finding.mode, finding.component) for finding in diagnosis.findings]
    modes = [watch.condition for watch in life.watches if watch.condition.fault]
    values = [Condition.about(concern.about) for concern in diagnosis.concerns]
    # A change comes after the modes, since any that lasts accounts for it.
    for condition in dict.fromkeys([*found, *modes, CHANGE, *values, *(w.condition for w in life.watches), SIGNAL]):
        turn.weigh(condition)
    return Stepped(
        turn.lives, turn.events, voices.placed(_at_the_alarms_levels(diagnosis, turn.own), turn.speakers, heard.place)
    )


def _remembering(life: PointLife, heard: Heard, weight: float) -> tuple[PointLife, Diagnosis]:
    history, diagnosis = life.history, heard.diagnosis
    if diagnosis.is_judged:
        lasting = [watch.condition for watch in life.watches if watch.is_lasting]
        history, diagnosis = recall(history, Moment(diagnosis, heard.place, heard.time, weight), lasting)
    life = life.but(heard_at=heard.time, history=history, average=heard.average or life.average)
    if heard.has_own_speed and diagnosis.rpm is not None:
        life = life.but(pace=pace.after(life.pace, diagnosis.rpm, heard.place, heard.time, diagnosis.seconds))
    if heard.lessons and not diagnosis.faults:
        life = life.but(baseline=life.baseline.after(list(heard.lessons)), learned_at=heard.time)
    return life, diagnosis


def _at_the_alarms_levels(diagnosis: Diagnosis, life: PointLife) -> Diagnosis:
    """A line that falls is no recovery, so a clear finding stays at the level that its alarm has reached."""
    grave = {alarm.condition for alarm in life.alarms if alarm.level == "act"}
    if not grave:
        return diagnosis
    findings = []
    for finding in diagnosis.findings:
        if finding.level == "plan" and Condition.of(finding.mode, finding.component) in grave:
            trend = finding.trend and finding.trend.model_copy(update={"act": None})
            finding = finding.model_copy(update={"level": "act", "grounds": _WAS_WORSE, "trend": trend})
        findings.append(finding)
    return with_findings(diagnosis, findings)
