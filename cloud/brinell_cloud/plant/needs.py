"""What is wrong with a few machines: since when, how large, when to act, and who sees to it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.diagnosis.outlook import time_to_act
from brinell.diagnosis.schema import Diagnosis
from brinell.findings import LEVELS, Level, Trouble, highest
from brinell.monitor.conditions import SEVERITY
from brinell.monitor.troubles import Named, relative_size, troubles
from brinell_cloud.plant import alarm_life
from brinell_cloud.plant.evidence import LABELLING_KINDS
from brinell_cloud.plant.overview import MachineView, PointView
from brinell_cloud.store.tables import Alarm, Point


@dataclass(frozen=True)
class Need:
    title: str
    point: PointView
    trouble: Trouble
    alarm: Alarm | None
    is_suspect: bool = False

    @property
    def level(self) -> Level:
        return highest(self.trouble.level, self.alarm.level) if self.alarm else self.trouble.level

    @property
    def since(self) -> float | None:
        seen = [self.trouble.trend.since.timestamp()] if self.trouble.trend else []
        return min(seen + ([self.alarm.raised] if self.alarm else []), default=None)

    @property
    def size(self) -> str:
        return "" if self.trouble.size is None else f"{self.trouble.size:.3g} {self.trouble.unit or ''}".strip()

    @property
    def share_of_its_limit(self) -> float | None:
        return self.trouble.size / self.trouble.limit if self.trouble.size and self.trouble.limit else None

    @property
    def time_to_act(self) -> str:
        if self.level == "act":
            return "now"
        if self.trouble.trend and self.trouble.trend.act:
            return time_to_act(self.trouble.trend.act, datetime.now(UTC))
        return "at the next stop" if self.level == "plan" else ""


def needs(session: Session, machines: list[MachineView]) -> dict[str, list[Need]]:
    """By each machine's path, gravest first."""
    troubled = [point.id for machine in machines for point in machine.points if point.has_a_level]
    diagnoses = dict(session.execute(select(Point.id, Point.diagnosis).where(Point.id.in_(troubled))).all())
    alarms = defaultdict(list)
    for alarm in alarm_life.live(session, Alarm.point.in_(troubled), Alarm.kind.in_(LABELLING_KINDS)):
        alarms[alarm.point].append(alarm)
    return {
        machine.path: sorted(
            (need for own in machine.points if own.has_a_level for need in _of(own, diagnoses[own.id], alarms[own.id])),
            key=lambda need: (LEVELS.index(need.level), relative_size(need.trouble)),
            reverse=True,
        )
        for machine in machines
    }


def _of(point: PointView, found: Diagnosis | None, alarms: list[Alarm]) -> Iterator[Need]:
    """An open alarm counts even if the last recording, perhaps of a machine at rest, does not show it."""
    by_condition, named = {alarm.condition: alarm for alarm in alarms}, troubles(found) if found else []
    if not named and not alarms:  # Release 0.1.0 stored a zone, and no concern.
        named = [Named(SEVERITY.title, SEVERITY, Trouble(level="act" if point.zone == "D" else "plan"))]
    for own in named:
        yield Need(own.title, point, own.trouble, by_condition.pop(own.condition, None), own.is_suspect)
    for alarm in by_condition.values():
        if not alarm.closed:
            yield Need(alarm.title, point, Trouble(level=alarm.level), alarm)
