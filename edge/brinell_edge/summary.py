"""What the workers tell the rest of the agent about a point."""

from dataclasses import dataclass

from brinell.diagnosis.schema import Diagnosis, State
from brinell.messages.uplink import Standing
from brinell.monitor.alarms import Alarm


@dataclass(frozen=True, slots=True)
class Summary:
    latest: bytes | None
    """Its latest diagnosis, as the JSON that is published. Most are never read again, so they are not parsed."""
    heard_at: float
    every: float
    """The usual seconds between its recordings."""
    alarms: list[Alarm]
    """The open ones."""
    standing: Standing | None
    id: str | None = None
    state: State | None = None
    """Of the latest diagnosis."""
    is_stream: bool = False

    def diagnosis(self) -> Diagnosis | None:
        return Diagnosis.model_validate_json(self.latest) if self.latest else None
