"""What a point remembers, and what becomes of that when people repair, close or move something."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from brinell.baseline.ranges import Baseline
from brinell.diagnosis.witnesses import Witnesses
from brinell.fields import Count, Time
from brinell.findings import highest, is_above
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.models.runtime import Model
from brinell.monitor.alarms import Alarm, Change, Watch
from brinell.monitor.conditions import Condition
from brinell.monitor.history import History
from brinell.monitor.pace import Pace

MAX_ENDED = 32
# The baseline learns again once the weight of so many recordings has shown nothing of a trouble.
QUIET = 6


class Specimen(BaseModel):
    """A point between two repairs."""

    model_config = ConfigDict(frozen=True)

    repairs: Count = 0
    since: Time | None = None
    """When the last was recorded, by the cloud's clock. A restore winds the count back, but not this."""

    def is_after(self, other: Specimen) -> bool:
        if self.since is not None and other.since is not None:
            return self.since > other.since
        return self.repairs > other.repairs


@dataclass(frozen=True)
class Event:
    point: str
    change: Change
    time: float
    alarm: Alarm
    specimen: Specimen | None


class PointLife(BaseModel):
    """Plain data: store it with `model_dump_json`. Nothing changes it; each step makes the next."""

    model_config = ConfigDict(frozen=True)

    specimen: Specimen | None = None
    """None until it has been told."""
    baseline: Baseline = Baseline()
    accepted: Time | None = None
    """When a person last accepted its state as normal."""
    learned_at: float = 0
    heard_at: float | None = None
    average: Average = Average()
    history: History = History()
    pace: Pace | None = None
    watches: tuple[Watch, ...] = ()
    ended: tuple[str, ...] = ()
    """The ids of its latest alarms that are over, which a cloud that has not heard so must not bring back."""

    @property
    def alarms(self) -> list[Alarm]:
        """Those that a person has closed too."""
        return [watch.alarm for watch in self.watches if watch.alarm]

    @property
    def open_alarms(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if not alarm.is_closed]

    @property
    def may_learn(self) -> bool:
        """Not while anything points to a fault. An alarm that nothing can check does not stop it for good."""
        troubles = (watch for watch in self.watches if watch.condition.fault or watch.condition.is_against_the_baseline)
        return all(watch.lull >= QUIET for watch in troubles if watch.is_active)

    def witnesses(
        self, place: Place, model: Model | None, recording_id: str | None, *, is_lesson_due: bool = True
    ) -> Witnesses:
        """For its next recording."""
        usual, is_learning = self.history.warmth.usual, is_lesson_due and self.may_learn
        return Witnesses(place, model, self.baseline, is_learning, recording_id, self.average, usual)

    def watch(self, condition: Condition) -> Watch:
        return next((watch for watch in self.watches if watch.condition == condition), None) or Watch(
            condition=condition
        )

    def but(self, **changes: Any) -> PointLife:
        return self.model_copy(update=changes)

    def watching(self, watch: Watch) -> PointLife:
        """With this in place of the one for its condition. One with nothing left to remember is dropped."""
        watches = {known.condition: known for known in self.watches} | {watch.condition: watch}
        return self.but(watches=tuple(known for known in watches.values() if known.is_active or known.clearings))

    def ending(self, alarms: Iterable[Alarm]) -> PointLife:
        return self.but(ended=(*self.ended, *(alarm.id for alarm in alarms))[-MAX_ENDED:])


def follow(
    life: PointLife, point: str, specimen: Specimen, known: Iterable[Alarm], time: float
) -> tuple[PointLife, list[Event]]:
    """Take over what people did: a repair, and the alarms that are ``known`` to them, closed or not."""
    own, events = life.specimen or Specimen(), []
    if own.is_after(specimen):  # The records were restored from before a repair, so their alarms are another bearing's.
        return life, []
    if specimen.is_after(own):
        events = [Event(point, "cleared", time, alarm, life.specimen) for alarm in life.alarms]
        life = PointLife(ended=life.ended).ending(life.alarms)
        own = Specimen(repairs=own.repairs + 1)
    life = life.but(specimen=Specimen(repairs=max(own.repairs, specimen.repairs), since=specimen.since))
    standing = {alarm.condition: alarm for alarm in known if alarm.id not in life.ended}
    for alarm in life.alarms:  # A closing holds only as long as the records have it.
        if alarm.is_closed and alarm.condition not in standing:
            life = life.watching(life.watch(alarm.condition).holding(alarm.model_copy(update={"is_closed": False})))
    for alarm in standing.values():
        life = life.watching(_adopting(life.watch(alarm.condition), alarm))
    return life, events


def accept(life: PointLife, point: str, accepted: float | None, time: float) -> tuple[PointLife, list[Event]]:
    """Take over that a person has ``accepted`` the point's state as normal at that time, or has taken that back."""
    if accepted == life.accepted:
        return life, []
    if accepted is None:
        return life.but(accepted=None, baseline=life.baseline.as_before_accepting()), []
    over = [alarm for alarm in life.alarms if alarm.condition.is_against_the_baseline]
    events = [Event(point, "cleared", time, alarm, life.specimen) for alarm in over]
    watches = tuple(watch for watch in life.watches if not watch.condition.is_against_the_baseline)
    anew = {"baseline": life.baseline.accepting(), "history": life.history.of_findings()}
    return life.ending(over).but(accepted=accepted, watches=watches, **anew), events


def released(life: PointLife) -> PointLife:
    """Once it is retired or has gone to another gateway. The baseline waits for its return."""
    return life.but(watches=(), ended=(), average=Average(), history=History(), pace=None)


def _adopting(watch: Watch, known: Alarm) -> Watch:
    """The records' id wins, so both sides mean one alarm. A closing or a shelving holds up to the level seen."""
    if not (own := watch.alarm):
        return Watch.behind(known)
    is_closed = known.is_closed and not is_above(own.level, known.level)
    shelved_until = None if is_above(own.level, known.level) else known.shelved_until
    changes = {"level": highest(own.level, known.level), "is_closed": is_closed, "shelved_until": shelved_until}
    return watch.holding(known.model_copy(update=changes))
