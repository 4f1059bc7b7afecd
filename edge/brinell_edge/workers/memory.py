"""What a point keeps in the spool across a restart."""

from pydantic import BaseModel, Field

from brinell.diagnosis.schema import Diagnosis
from brinell.messages.uplink import MAX_EVIDENCE
from brinell.monitor.life import PointLife
from brinell_edge.workers.rhythm import Rhythm


class Evidence(BaseModel):
    """The waveforms of one alarm."""

    owed: int = 0
    sent: list[str] = []

    def add(self, recording: str) -> None:
        self.sent.append(recording)
        if len(self.sent) > MAX_EVIDENCE:  # The first ones and the latest stay.
            del self.sent[MAX_EVIDENCE // 2]


class Memory(Rhythm):
    life: PointLife
    evidence: dict[str, Evidence] = Field(default_factory=dict)
    """By the key of the alarm's condition."""
    captures: int = 0
    waveform_at: float = 0
    reading_at: float = 0
    latest: Diagnosis | None = None
