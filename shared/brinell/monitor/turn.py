"""Which of a machine's alarms one diagnosis opens, raises, moves or ends."""

from dataclasses import dataclass, field

from brinell.diagnosis.schema import Diagnosis
from brinell.fields import derived_id
from brinell.findings import Finding, Level, is_above
from brinell.modes import mode
from brinell.monitor import voices
from brinell.monitor.alarms import LASTING, Alarm, Change, Voice, Watch, sighting_of
from brinell.monitor.conditions import CHANGE, SEVERITY, Condition, is_explained
from brinell.monitor.heard import Heard
from brinell.monitor.life import Event, PointLife

_MAX_REASON = 2000


@dataclass
class Turn:
    """The working copy of one step."""

    heard: Heard
    diagnosis: Diagnosis
    weight: float
    pause: float
    lives: dict[str, PointLife]
    events: list[Event] = field(default_factory=list)
    speakers: dict[Condition, voices.Witness] = field(default_factory=dict)
    """For each of the diagnosis's findings that another point speaks for."""

    @property
    def own(self) -> PointLife:
        return self.lives[self.heard.point]

    @own.setter
    def own(self, life: PointLife) -> None:
        self.lives[self.heard.point] = life

    def weigh(self, condition: Condition) -> None:
        diagnosis = self.diagnosis
        sighting = sighting_of(condition, diagnosis, self.heard.time, self.weight, self.pause)
        voice = self._listen(condition)
        if sighting.testimony and self._is_part_of_another(condition):
            sighting = sighting._replace(testimony="absent")
        is_shown = sighting.testimony in ("plan", "act")
        is_watched = any(watch.condition == condition for watch in self.own.watches)
        if not is_shown and not (is_watched and condition.is_within_reach_of(diagnosis)):
            return
        watch = self.own.watch(condition).weighing(sighting)
        watch = watch.model_copy(update={"voice": voice}) if voice else watch
        self.own = self.own.watching(watch)
        is_open = watch.alarm and not watch.alarm.is_closed
        if not watch.is_active:
            self._end(watch, "cleared")
        elif condition == CHANGE and self._is_the_change_named():
            if is_open:
                self._end(watch, "superseded")
        elif is_shown and watch.is_lasting and not (condition == CHANGE and is_explained(diagnosis)):
            self._sound(watch)

    def _listen(self, condition: Condition) -> Voice | None:
        """How this point hears the finding, if there is one. It notes who speaks for it."""
        finding, watch = condition.trouble(self.diagnosis), self.own.watch(condition)
        if not isinstance(finding, Finding) or len(self.lives) == 1:
            return None
        if not (voice := voices.voice_of(finding, self.heard.place, watch.voice, self.pause)):
            return None
        # A line that no bearing here explains is a neighbour's of whatever part, and a suspect yields to what is clear.
        others = self._witnesses(CHANGE if finding.basis == "order" else condition, voice)
        if finding.certainty == "suspect" and not watch.alarm:
            speaker = max(others, key=lambda other: other.voice.size, default=None)
        else:
            speaker = voices.speaker(voice, others, has_alarm=bool(watch.alarm))
        if speaker:
            self.speakers[condition] = speaker
        return voice

    def _witnesses(self, condition: Condition, voice: Voice | None) -> list[voices.Witness]:
        return list(voices.witnesses(self.lives, self.heard.point, condition, voice, self.heard.time, self.pause))

    def _is_part_of_another(self, condition: Condition) -> bool:
        """A high velocity or a change that a fault with an alarm of its own accounts for, up to that alarm's level."""
        if condition == SEVERITY:
            return any(mode(heard.fault or "").is_velocity for heard in self.speakers)
        if condition != CHANGE:
            return False
        change = self.diagnosis.concern("change")
        if change and change.has_impacts:
            return any(heard.is_damage for heard in self.speakers)
        lasting = [watch for watch in self.own.watches if watch.condition.fault and watch.is_lasting]
        if any(watch.condition.is_damage for watch in lasting):  # The change then lasts with it, and has no alarm.
            return False
        is_covered = any(not change or not is_above(change.level, watch.level) for watch in lasting)
        return bool(self.speakers) or is_covered

    def _is_the_change_named(self) -> bool:
        """Damage that lasts accounts for any change; another mode does as its alarm opens, or is heard of."""
        if any(watch.condition.is_damage and watch.is_lasting for watch in self.own.watches):
            return True
        if any(speaker.watch.alarm for speaker in self.speakers.values()):
            return self._is_part_of_another(CHANGE)
        is_named_now = any(event.change == "raised" and event.alarm.condition.fault for event in self.events)
        return is_named_now and is_explained(self.diagnosis)

    def _sound(self, watch: Watch) -> None:
        """See that the machine has one alarm for the condition at the watch's level, open or closed."""
        standing, speaker = self._standing(watch), self.speakers.get(watch.condition)
        if speaker and not standing:  # It hears the fault better, and is about to raise it.
            return
        if watch.voice and not speaker:
            watch, standing = self._take_over(watch, standing)
        elif speaker and speaker.watch.alarm and watch.alarm and not watch.alarm.is_closed:
            self._end(watch, "superseded")
            del standing[self.heard.point]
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

    def _take_over(self, watch: Watch, standing: dict[str, Alarm]) -> tuple[Watch, dict[str, Alarm]]:
        """This point hears the fault best, so the others' open alarms give way. Their level is not lost."""
        for other in self._witnesses(watch.condition, watch.voice):
            if (alarm := other.watch.alarm) and not alarm.is_closed:
                self._end(other.watch, "superseded", other.point)
                standing = {point: own for point, own in standing.items() if point != other.point}
                watch = watch.model_copy(update={"urgency": LASTING}) if alarm.level == "act" else watch
        return watch, standing

    def _supersede_former_names(self, named: Condition) -> None:
        """A component is called something else once its machine is described, and a hiss turns out to be damage."""
        place = self.heard.place
        for alarm in self.own.open_alarms:
            former = alarm.condition
            is_gone = former.component not in place.designations and not place.shares(former.component or "")
            is_renamed = former.fault and former.fault == named.fault and former != named and is_gone
            if is_renamed or (former.fault == "lubrication" and named.is_damage):
                self._end(self.own.watch(former), "superseded")

    def _standing(self, watch: Watch) -> dict[str, Alarm]:
        """By the point that holds it. A fault that several points hear has one alarm."""
        condition = watch.condition
        points = self.lives if self.heard.place.shares(condition.component or "") else [self.heard.point]
        watches = {other.point: other.watch for other in self._witnesses(condition, watch.voice)}
        watches |= {point: own for point in points if (own := self.lives[point].watch(condition)).alarm}
        return {point: own.alarm for point, own in watches.items() if own.alarm}

    def _new_alarm(self, condition: Condition, level: Level, reason: str) -> Alarm:
        heard = self.heard
        key = derived_id(heard.point, heard.diagnosis.id, heard.time, condition.key)
        return Alarm(id=key, condition=condition, level=level, since=heard.time, reason=reason)

    def _hold(self, point: str, change: Change, alarm: Alarm) -> None:
        life = self.lives[point]
        self.lives[point] = life.watching(life.watch(alarm.condition).holding(alarm))
        self.events.append(Event(point, change, self.heard.time, alarm, life.specimen))

    def _end(self, watch: Watch, change: Change, point: str | None = None) -> None:
        if watch.alarm:
            point = point or self.heard.point
            life = self.lives[point] = self.lives[point].watching(watch.holding(None)).ending([watch.alarm])
            self.events.append(Event(point, change, self.heard.time, watch.alarm, life.specimen))
