"""One diagnosis more in the life of a machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from brinell.baseline.normal import Normal
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination
from brinell.fields import derived_id
from brinell.findings import Level, is_above
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.monitor.alarms import Alarm, Change, Watch, sighting_of, weight_of
from brinell.monitor.conditions import CHANGE, SIGNAL, Condition
from brinell.monitor.history import Moment, recall, with_findings
from brinell.monitor.life import Event, PointLife

# By point.
MachineLife = Mapping[str, PointLife]
_MAX_REASON = 2000
_WAS_WORSE = "It has been worse, and a line that falls is no recovery."


@dataclass(frozen=True)
class Heard:
    point: str
    diagnosis: Diagnosis
    time: float
    is_burst: bool = True
    place: Place = field(default_factory=Place)
    lessons: Sequence[Normal] = ()
    average: Average | None = None

    @classmethod
    def of(cls, point: str, examined: Examination, time: float, *, is_burst: bool = True) -> Heard:
        return cls(point, examined.diagnosis, time, is_burst, examined.place, examined.lessons, examined.average)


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
    turn = _Turn(heard, diagnosis, weight, pause or 0, {**machine, heard.point: life})
    found = [Condition.of(finding.mode, finding.component) for finding in diagnosis.findings]
    modes = [watch.condition for watch in life.watches if watch.condition.fault]
    values = [Condition.about(concern.about) for concern in diagnosis.concerns]
    # A change comes after the modes, since any that lasts accounts for it.
    for condition in dict.fromkeys([*found, *modes, CHANGE, *values, *(w.condition for w in life.watches), SIGNAL]):
        turn.weigh(condition)
    return Stepped(turn.lives, turn.events, _at_the_alarms_levels(diagnosis, turn.own))


def _remembering(life: PointLife, heard: Heard, weight: float) -> tuple[PointLife, Diagnosis]:
    history, diagnosis = life.history, heard.diagnosis
    if diagnosis.is_judged:
        lasting = [watch.condition for watch in life.watches if watch.is_lasting]
        history, diagnosis = recall(history, Moment(diagnosis, heard.place, heard.time, weight), lasting)
    life = life.but(heard_at=heard.time, history=history, average=heard.average or life.average)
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


@dataclass
class _Turn:
    """The working copy of one step."""

    heard: Heard
    diagnosis: Diagnosis
    weight: float
    pause: float
    lives: dict[str, PointLife]
    events: list[Event] = field(default_factory=list)

    @property
    def own(self) -> PointLife:
        return self.lives[self.heard.point]

    @own.setter
    def own(self, life: PointLife) -> None:
        self.lives[self.heard.point] = life

    def weigh(self, condition: Condition) -> None:
        diagnosis = self.diagnosis
        sighting = sighting_of(condition, diagnosis, self.heard.time, self.weight, self.pause)
        is_shown = sighting.testimony in ("plan", "act")
        is_watched = any(watch.condition == condition for watch in self.own.watches)
        if not is_shown and not (is_watched and condition.is_within_reach_of(diagnosis)):
            return
        watch = self.own.watch(condition).weighing(sighting)
        self.own = self.own.watching(watch)
        if not watch.is_active:
            self._end(watch, "cleared")
        elif condition == CHANGE and any(other.condition.fault and other.is_lasting for other in self.own.watches):
            if watch.alarm and not watch.alarm.is_closed:
                self._end(watch, "superseded")
        elif is_shown and watch.is_lasting and not (condition == CHANGE and diagnosis.faults):
            self._sound(watch)

    def _sound(self, watch: Watch) -> None:
        """See that the machine has an alarm for the condition at the watch's level, open or closed."""
        standing = self._standing(watch.condition)
        if any(not is_above(watch.level, alarm.level) for alarm in standing.values()):
            return
        reason = watch.condition.reason(self.diagnosis)[:_MAX_REASON].replace("\0", "")
        if holder := next((point for point, alarm in standing.items() if not alarm.is_closed), None):
            risen = {"level": watch.level, "reason": reason, "shelved_until": None}
            self._hold(holder, "updated", standing[holder].model_copy(update=risen))
        else:
            self._end(watch, "cleared")
            self._hold(self.heard.point, "raised", self._new_alarm(watch.condition, watch.level, reason))
            self._supersede_former_names(watch.condition)

    def _supersede_former_names(self, named: Condition) -> None:
        """A bearing is called something else once its machine is described, but its fault is the same."""
        for alarm in self.own.open_alarms:
            former = alarm.condition
            is_same_mode = former.kind == "bearing" and former.fault == named.fault and former != named
            if is_same_mode and former.component not in self.heard.place.designations:
                self._end(self.own.watch(former), "superseded")

    def _standing(self, condition: Condition) -> dict[str, Alarm]:
        """By the point that holds it. A component that several points hear has one alarm."""
        is_shared = self.heard.place.shares(condition.component or "")
        points = self.lives if is_shared else [self.heard.point]
        return {point: alarm for point in points if (alarm := self.lives[point].watch(condition).alarm)}

    def _new_alarm(self, condition: Condition, level: Level, reason: str) -> Alarm:
        heard = self.heard
        key = derived_id(heard.point, heard.diagnosis.id, heard.time, condition.key)
        return Alarm(id=key, condition=condition, level=level, since=heard.time, reason=reason)

    def _hold(self, point: str, change: Change, alarm: Alarm) -> None:
        life = self.lives[point]
        self.lives[point] = life.watching(life.watch(alarm.condition).holding(alarm))
        self.events.append(Event(point, change, self.heard.time, alarm, life.specimen))

    def _end(self, watch: Watch, change: Change) -> None:
        if watch.alarm:
            self.own = self.own.watching(watch.holding(None)).ending([watch.alarm])
            self.events.append(Event(self.heard.point, change, self.heard.time, watch.alarm, self.own.specimen))
