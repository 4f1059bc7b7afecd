"""What a source hands to the workers."""

from dataclasses import dataclass

from brinell.recording import OverallValues, Recording


@dataclass(frozen=True)
class Job:
    """A recording that is due for diagnosis."""

    recording: Recording | OverallValues
    is_burst: bool
    arrived: float
    """When its last message did, in seconds since 1970."""
    flaw: str | None = None
    is_dated: bool = False
    """Its time is the sensor's, not the gateway's."""
    drive_range: tuple[float, float] | None = None
    """If a drive should have given its speed and did not: the lowest and highest at which that drive has run."""
    turns: float = 1
    """Of a stream that has to take turns: one span in this many is judged."""
    number: int = 0
    """Of a span: one more than that of the last, if it follows that with no gap."""
    idled: float = 0
    """For how many seconds in all its worker had had nothing to do, when it took this."""

    @property
    def counts_whole(self) -> bool:
        """A burst of samples does. A span, and RMS values, may come every second, and count by the time they cover."""
        return self.is_burst and isinstance(self.recording, Recording)

    @property
    def time(self) -> float:
        """The recording's, in seconds since 1970."""
        return self.recording.time.timestamp() if self.recording.time else self.arrived
