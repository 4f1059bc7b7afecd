"""Recordings that wait for a worker. Points take turns, and under overload the greediest loses its oldest."""

import threading
from collections import Counter, deque

from brinell_edge.assembly import Job

MAX_BYTES = 96 * 2**20
_OVERHEAD = 2048


class Backlog:
    """A point is with one worker at a time, so its recordings are judged in order."""

    def __init__(self, counters: Counter[str], max_bytes: int = MAX_BYTES) -> None:
        self._counters, self._max_bytes = counters, max_bytes
        self._jobs: dict[str, deque[Job]] = {}
        self._bytes: Counter[str] = Counter()
        self._total = 0
        self._turns: deque[str] = deque()
        self._changed = threading.Condition()
        self._closed = False

    def put(self, point: str, job: Job) -> None:
        with self._changed:
            if point not in self._jobs:
                self._jobs[point] = deque()
                self._turns.append(point)
            self._jobs[point].append(job)
            self._count(point, _size(job))
            while self._total > max(self._max_bytes, _size(job)):
                self._pop(max(self._bytes, key=self._bytes.__getitem__))
                self._counters["shed_recordings"] += 1
            self._changed.notify()

    def take(self) -> tuple[str, Job] | None:
        """Wait for the next job; None once it is closed and empty. Call `done` afterwards."""
        with self._changed:
            while self._changed.wait_for(lambda: self._turns or self._closed) and self._turns:
                point = self._turns.popleft()
                if self._jobs[point]:
                    return point, self._pop(point)
                del self._jobs[point]
            return None

    def done(self, point: str) -> None:
        with self._changed:
            if self._jobs[point]:
                self._turns.append(point)
                self._changed.notify()
            else:
                del self._jobs[point]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _pop(self, point: str) -> Job:
        job = self._jobs[point].popleft()
        self._count(point, -_size(job))
        return job

    def _count(self, point: str, size: int) -> None:
        self._bytes[point] += size
        self._total += size


def _size(job: Job) -> int:
    recording = job.recording
    return recording.samples.nbytes + (0 if recording.speed is None else recording.speed.nbytes) + _OVERHEAD
