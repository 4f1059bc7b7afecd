"""One diagnosis more in the life of a machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from brinell.diagnosis.baseline import Normal
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination
from brinell.fields import derived_id
from brinell.findings import Level, is_above
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.monitor.alarms import Alarm, Change, Watch, weight_of
from brinell.monitor.conditions import CHANGE, SEVERITY, SIGNAL, Condition
from brinell.monitor.life import Event, PointLife

# By point.
MachineLife = Mapping[str, PointLife]
_MAX_REASON = 2000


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


def step(machine: MachineLife, heard: Heard) -> tuple[MachineLife, list[Event]]:
    """The machine's next life, and what happened to its alarms. Equal arguments give equal results."""
    turn = _Turn(heard, {heard.point: PointLife(), **machine})
    if heard.lessons:
        turn.own = turn.own.but(baseline=turn.own.baseline.after(list(heard.lessons)), learned_at=heard.time)
    if heard.average:
        turn.own = turn.own.but(average=heard.average)
    found = [Condition.of(finding.mode, finding.component) for finding in heard.diagnosis.findings]
    watched = [watch.condition for watch in turn.own.watches if watch.condition.fault]
    # A change comes after the modes, since any that lasts accounts for it.
    for condition in dict.fromkeys([*found, *watched, CHANGE, SEVERITY, SIGNAL]):
        turn.weigh(condition)
    return turn.lives, turn.events


@dataclass
class _Turn:
    """The working copy of one step."""

    heard: Heard
    lives: dict[str, PointLife]
    events: list[Event] = field(default_factory=list)

    @property
    def own(self) -> PointLife:
        return self.lives[self.heard.point]

    @own.setter
    def own(self, life: PointLife) -> None:
        self.lives[self.heard.point] = life

    def weigh(self, condition: Condition) -> None:
        diagnosis = self.heard.diagnosis
        testimony = condition.testimony(diagnosis)
        is_shown = testimony not in (None, "absent")
        if not is_shown and all(watch.condition != condition for watch in self.own.watches):
            return
        weight = weight_of(diagnosis.seconds, is_burst=self.heard.is_burst)
        watch = self.own.watch(condition).weighing(testimony, weight)
        self.own = self.own.watching(watch)
        if watch.is_over:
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
        reason = watch.condition.reason(self.heard.diagnosis)[:_MAX_REASON].replace("\0", "")
        if holder := next((point for point, alarm in standing.items() if not alarm.is_closed), None):
            self._hold(holder, "updated", standing[holder].model_copy(update={"level": watch.level, "reason": reason}))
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
