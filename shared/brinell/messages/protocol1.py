"""What a gateway of release 0.1.0 sends and reads. Its spool still holds such items after an upgrade."""

from typing import Any, Literal

from pydantic import BaseModel

from brinell.fields import Id, LongText, Name, Time
from brinell.machine.bearing import PARTS, Part, portable
from brinell.machine.zones import ZONE_LIMITS, MachineClass
from brinell.messages.desired import DesiredPoint, DesiredState
from brinell.monitor.alarms import Alarm
from brinell.monitor.conditions import Condition
from brinell.monitor.readings import Reading

# It refuses its whole state for any other.
_SETTINGS = {"rpm_range", "tachometer", "pulses_per_turn", "name", "machine", "model"}
_CLASSES: tuple[MachineClass, ...] = ("medium_rigid", "medium_flexible", "large_rigid", "large_flexible")


class AlarmEvent1(BaseModel):
    """A point has one alarm of each kind, which keeps its id while its fault changes."""

    alarm: Id
    point: Name
    kind: Literal["bearing", "severity", "signal"]
    change: Literal["raised", "updated", "cleared"]
    time: Time
    fault: Part | None = None
    reason: LongText = ""

    def as_alarm(self) -> Alarm:
        condition = Condition.of(self.fault) if self.fault else Condition(kind=self.kind)
        level = "act" if self.kind == "severity" else "plan"
        return Alarm(id=self.alarm, condition=condition, level=level, since=self.time, reason=self.reason)


class PartScores(BaseModel):
    """A reading's scores, as fields of their own."""

    inner_race: float | None = None
    outer_race: float | None = None
    ball: float | None = None
    cage: float | None = None


class AnyReading(Reading, PartScores):
    @property
    def all_scores(self) -> dict[str, float]:
        return self.scores or {part: score for part in PARTS if (score := getattr(self, part)) is not None}


def desired1(desired: DesiredState) -> dict[str, Any]:
    """What a machine's description says of a point goes into the point's own settings."""
    points = {name: _point1(point) for name, point in desired.points.items()}
    return desired.model_dump(mode="json", include={"revision", "models"}) | {"points": points}


def _point1(point: DesiredPoint) -> dict[str, Any]:
    place = point.place
    settings = point.settings.model_dump(mode="json", include=_SETTINGS)
    settings |= {
        "rpm": place.rpm,
        "bearing": portable(place.main_bearing),
        "machine_class": _class1(place.machine_class),
    }
    return {
        "settings": settings,
        "repairs": point.specimen.repairs if point.specimen else 0,
        "captures": point.captures,
    }


def _class1(given: MachineClass | None) -> MachineClass | None:
    """Of the classes that it knows, the one whose zone D begins nearest."""
    if not given or given in _CLASSES:
        return given
    return min(_CLASSES, key=lambda known: abs(ZONE_LIMITS[known][-1] - ZONE_LIMITS[given][-1]))
