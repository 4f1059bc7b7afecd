"""What the workers tell the rest of the agent about a point."""

from dataclasses import dataclass

from brinell.diagnosis.schema import Diagnosis
from brinell.messages.uplink import Standing
from brinell.monitor.alarms import Alarm

# The cloud and a SCADA get a stream's latest levels once in so many seconds.
STREAM_NEWS_SECONDS = 10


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
    verdict: tuple[object, ...] | None = None
    """Of a stream: what may not change without being told at once."""

    def is_news_after(self, told: Summary) -> bool:
        if self.verdict and self.verdict == told.verdict and self.alarms == told.alarms:
            return abs(self.heard_at - told.heard_at) >= STREAM_NEWS_SECONDS
        return (self.latest, self.alarms) != (told.latest, told.alarms)

    def diagnosis(self) -> Diagnosis | None:
        return Diagnosis.model_validate_json(self.latest) if self.latest else None
