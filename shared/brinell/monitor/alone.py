"""One point that is followed by itself, recording by recording, as a gateway would follow it."""

from dataclasses import dataclass, field

from brinell.diagnosis.verdict import examine
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.models.runtime import Model
from brinell.monitor.life import Event, PointLife, accept
from brinell.monitor.step import Heard, Stepped, step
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


def visited(point: str, life: PointLife, visit: Visit) -> Stepped:
    """The life after it is under ``point``."""
    time = visit.recording.time.timestamp() if visit.recording.time else 0
    events: list[Event] = []
    if visit.accepted is None or visit.accepted <= time:
        life, events = accept(life, point, visit.accepted, time)
    examined = examine(visit.recording, life.witnesses(visit.place, visit.model, visit.id))
    stepped = step({point: life}, Heard.of(point, examined, time))
    return stepped._replace(events=events + stepped.events)
