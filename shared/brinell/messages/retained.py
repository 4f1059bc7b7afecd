"""A point's retained alarm message."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel
from pydantic_core import to_json

from brinell.findings import LEVELS, Level
from brinell.monitor.alarms import Alarm
from brinell.monitor.conditions import AlarmKind

_GRAVEST_FIRST: tuple[AlarmKind, ...] = ("bearing", "machine", "severity", "signal")


class OpenAlarm(BaseModel):
    id: str
    kind: AlarmKind
    fault: str | None
    component: str | None
    level: Level
    since: datetime
    reason: str
    shelved_until: datetime | None = None


class AlarmMessage(BaseModel):
    point: str
    state: Literal["open", "cleared"]
    alarms: list[OpenAlarm]
    """Gravest first."""

    @classmethod
    def of(cls, point: str, alarms: list[Alarm]) -> AlarmMessage:
        shown = [
            OpenAlarm(
                id=alarm.id,
                level=alarm.level,
                since=datetime.fromtimestamp(alarm.since, UTC),
                reason=alarm.reason,
                shelved_until=datetime.fromtimestamp(alarm.shelved_until, UTC) if alarm.shelved_until else None,
                **dict(alarm.condition),
            )
            for alarm in sorted(alarms, key=_rank)
        ]
        return cls(point=point, state="open" if alarms else "cleared", alarms=shown)

    def payload(self) -> bytes:
        """With the gravest alarm's fields at the top level too."""
        return to_json(dict(self) | dict(self.alarms[0] if self.alarms else {}))


def _rank(alarm: Alarm) -> tuple[int, bool, int]:
    kind = alarm.condition.kind
    place = _GRAVEST_FIRST.index(kind) if kind in _GRAVEST_FIRST else len(_GRAVEST_FIRST)
    return -LEVELS.index(alarm.level), not alarm.condition.fault, place
