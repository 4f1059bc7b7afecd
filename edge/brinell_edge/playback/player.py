"""Playing a sensor: recordings go out as a stream or as bursts."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from brinell.messages.samples import Frame, check_size, to_binary, to_json
from brinell.messages.topics import check_name, samples_topic
from brinell.recording import Recording

_MESSAGE_SAMPLES = 2048


@dataclass
class Player:
    publish: Callable[[str, bytes], None]
    point: str
    bursts: bool = False
    as_json: bool = False
    pace: float = 1.0
    """1 is real time, and 0 as fast as the broker takes it."""
    position: int = 0

    def play(self, recording: Recording) -> None:
        """Successive calls continue one stream."""
        step = len(recording) if self.bursts else _MESSAGE_SAMPLES
        topic, began = samples_topic(check_name(self.point)), time.monotonic()
        for start in range(0, len(recording), step):
            part = recording.cut(start, start + step)
            rpm = part.rpm if part.speed is None else float(part.speed.mean())
            frame = Frame(
                replace(part, rpm=rpm, time=part.time or datetime.now(UTC)), None if self.bursts else self.position
            )
            check_size(payload := to_json(frame) if self.as_json else to_binary(frame))
            self.publish(topic, payload)
            self.position += len(part)
            if self.pace:
                time.sleep(max(0.0, began + (start + len(part)) / part.sample_rate / self.pace - time.monotonic()))

    def restart(self) -> None:
        """Start the counter again, so that what follows is not joined to what went before."""
        self.position = 0
