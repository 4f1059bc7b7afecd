"""From what release 0.1.0 kept in its spool to what this one does. The items that wait there go out as they are."""

from pydantic import BaseModel
from pydantic_core import from_json

from brinell.baseline.ranges import Baseline
from brinell.fields import Name
from brinell.messages.desired import DesiredPoint, PointSettings
from brinell.messages.protocol1 import AlarmEvent1
from brinell.monitor.alarms import Watch
from brinell.monitor.conditions import AlarmKind, Condition
from brinell.monitor.life import PointLife, Specimen
from brinell_edge.workers.memory import Evidence, Memory


class _Watch(BaseModel):
    level: float
    fault: str | None


class _Alarms(BaseModel):
    watches: dict[AlarmKind, _Watch]


class _Memory(BaseModel):
    baseline: Baseline
    alarms: _Alarms
    open_alarms: dict[AlarmKind, AlarmEvent1]
    repairs: int
    alarm_waveforms: int
    learned_at: float


class _Point(BaseModel):
    settings: PointSettings
    repairs: int
    captures: int


class _Desired(BaseModel):
    points: dict[Name, _Point] = {}


def upgraded_memory(stored: str) -> Memory:
    old = _Memory.model_validate_json(stored)
    life = PointLife(specimen=Specimen(repairs=old.repairs), baseline=old.baseline, learned_at=old.learned_at)
    for kind, watch in old.alarms.watches.items():
        alarm = event.as_alarm() if (event := old.open_alarms.get(kind)) else None
        unopened = Condition.of(watch.fault) if watch.fault else Condition(kind=kind)
        condition = alarm.condition if alarm else unopened
        life = life.watching(Watch(condition=condition, weight=watch.level, is_lasting=bool(alarm), alarm=alarm))
    evidence = {alarm.condition.key: Evidence(owed=old.alarm_waveforms) for alarm in life.alarms}
    # The other fields have kept their names.
    return Memory.model_validate(from_json(stored) | {"life": life, "evidence": evidence})


def upgraded_orders(stored: str) -> dict[str, DesiredPoint]:
    return {
        name: DesiredPoint(settings=point.settings, specimen=Specimen(repairs=point.repairs), captures=point.captures)
        for name, point in _Desired.model_validate_json(stored).points.items()
    }
