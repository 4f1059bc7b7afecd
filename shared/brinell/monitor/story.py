"""A point's alarms as a list to read, gathered from the events of its steps."""

from dataclasses import dataclass, field
from datetime import datetime

from brinell.diagnosis.schema import Diagnosis
from brinell.monitor.life import Event

_CHANGES = {"raised": "opens at", "updated": "rises to"}


@dataclass
class Spell:
    """One alarm. Its times are in the zones of the recordings'."""

    id: str
    title: str
    reason: str
    file: str
    opened: datetime
    act: datetime | None = None
    ended: datetime | None = None


@dataclass
class Story:
    spells: list[Spell] = field(default_factory=list)
    count: int = 0
    latest: Diagnosis | None = None
    """The last in which the machine ran, if it ever did."""

    def add(self, file: str, found: Diagnosis, events: list[Event]) -> None:
        self.count += 1
        if found.is_judged or not (self.latest and self.latest.is_judged):
            self.latest = found
        for event in events:
            alarm = event.alarm
            if event.change == "raised" and found.time:
                self.spells.append(Spell(alarm.id, alarm.condition.title, alarm.reason, file, found.time))
            spell = next(spell for spell in reversed(self.spells) if spell.id == alarm.id)
            if event.change not in _CHANGES:
                spell.ended = found.time
            elif alarm.level == "act":
                spell.act = found.time


def told(event: Event) -> str:
    title = event.alarm.condition.title
    if change := _CHANGES.get(event.change):
        return f"{title}: the alarm {change} {event.alarm.level}."
    return f"{title}: the alarm {'clears' if event.change == 'cleared' else 'gives way to one with a better name'}."
