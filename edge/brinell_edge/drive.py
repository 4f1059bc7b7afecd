"""A shaft's speed as a drive reports it on a topic of its own."""

from collections import deque
from dataclasses import replace

import numpy as np

from brinell.recording import Recording

# Drives often publish only on a change, so across a longer pause the speed held rather than drifted.
_HOLD_SECONDS = 2.0


class DriveSpeed:
    def __init__(self) -> None:
        self._history: deque[tuple[float, float]] = deque(maxlen=2048)

    def report(self, now: float, rpm: float) -> None:
        if self._history and now - self._history[-1][0] > _HOLD_SECONDS:
            self._history.append((now - _HOLD_SECONDS / 2, self._history[-1][1]))
        self._history.append((now, rpm))

    def apply(self, recording: Recording, ended: float) -> Recording:
        """Give a recording that has no speed of its own the one at each of its samples."""
        if not self._history or recording.rpm is not None or recording.speed is not None:
            return recording
        times = ended - np.arange(len(recording), 0, -1) / recording.sample_rate
        return replace(recording, speed=np.interp(times, *np.array(self._history).T))
