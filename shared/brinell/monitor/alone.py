"""One point that is followed with no gateway, recording by recording, as a gateway would follow it."""

from dataclasses import dataclass, field

from brinell.diagnosis.verdict import examine
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.models.runtime import Model
from brinell.monitor.heard import Heard
from brinell.monitor.life import Event, PointLife, accept
from brinell.monitor.pace import has_own_speed, lent
from brinell.monitor.step import MachineLife, Stepped, step
from brinell.recording import Recording


@dataclass(frozen=True)
class Visit:
    recording: Recording | Source
    """With its time."""
    place: Place = field(default_factory=Place)
    model: Model | None = None
    id: str | None = None
    accepted: float | None = None
    """When a person accepted the point's state as normal, if anyone has. It counts from then on."""


def visited(point: str, life: PointLife, visit: Visit, others: MachineLife | None = None) -> Stepped:
    """The life after it is under ``point``, beside those of the machine's ``others``."""
    time, others = visit.recording.time.timestamp() if visit.recording.time else 0, others or {}
    events: list[Event] = []
    if visit.accepted is None or visit.accepted <= time:
        life, events = accept(life, point, visit.accepted, time)
    recording, place, has_speed = visit.recording, visit.place, False
    if isinstance(visit.recording, Recording):
        recording, place = lent((other.pace for other in others.values()), visit.recording, place, time)
        has_speed = has_own_speed(visit.recording, visit.place, place)
    examined = examine(recording, life.witnesses(place, visit.model, visit.id))
    stepped = step({**others, point: life}, Heard.of(point, examined, time, has_own_speed=has_speed))
    return stepped._replace(events=events + stepped.events)
