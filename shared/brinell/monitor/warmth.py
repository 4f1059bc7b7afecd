"""A point's usual temperature."""

from pydantic import BaseModel, ConfigDict

from brinell.fields import DAY

# It is a mean over about so many seconds, and counts after the second.
MEMORY_SECONDS, KNOWN_SECONDS = 14 * DAY, 3 * DAY


class Warmth(BaseModel):
    model_config = ConfigDict(frozen=True)

    mean: float = 0
    time: float | None = None
    seconds: float = 0

    @property
    def usual(self) -> float | None:
        return self.mean if self.seconds >= KNOWN_SECONDS else None

    def after(self, temperature: float, time: float) -> Warmth:
        """A long pause counts as a day, so that one reading does not replace all before it."""
        pause = 0 if self.time is None else min(abs(time - self.time), DAY)
        seconds = min(self.seconds + pause, MEMORY_SECONDS)
        share = pause / seconds if seconds else 1
        return Warmth(mean=self.mean + share * (temperature - self.mean), time=time, seconds=seconds)
