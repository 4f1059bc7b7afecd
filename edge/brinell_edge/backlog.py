"""Recordings that wait for a worker. Points take turns, and under overload the greediest loses its oldest."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from brinell.recording import OverallValues
from brinell_edge.job import Job

# Of recordings that must be kept: enough to keep the workers busy. The rest are safer with the broker.
_MAX_KEPT_BYTES = 8 * 2**20
_OVERHEAD = 2048


class _Entry(NamedTuple):
    job: Job
    size: int
    must_keep: bool


class _Lane(NamedTuple):
    """The points that wait for one worker."""

    turns: deque[str]
    added: threading.Condition


class Backlog:
    """A point is with one worker at a time, so its recordings are judged in order. ``worker_of`` says with which."""

    def __init__(self, counters: Counter[str], max_bytes: float, worker_of: Callable[[str, Job], int]) -> None:
        self._counters, self._max_bytes, self._worker_of = counters, max_bytes, worker_of
        self._entries: dict[str, deque[_Entry]] = {}
        self._sheddable: Counter[str] = Counter()
        self._sheddable_bytes = self._kept_bytes = 0
        self._lock = threading.Lock()
        self._taken = threading.Condition(self._lock)
        self._lanes: defaultdict[int, _Lane] = defaultdict(lambda: _Lane(deque(), threading.Condition(self._lock)))
        self._idled: defaultdict[int, float] = defaultdict(float)
        self._closed = False

    def put(self, point: str, job: Job, *, must_keep: bool = False) -> None:
        """With ``must_keep`` it is never shed, and the call waits for room."""
        entry = _Entry(job, _size(job), must_keep)
        with self._lock:
            self._taken.wait_for(lambda: not must_keep or self._kept_bytes < _MAX_KEPT_BYTES)
            if point not in self._entries:
                self._entries[point] = deque()
                self._line_up(point, self._worker_of(point, job))
            self._entries[point].append(entry)
            self._count(point, entry, 1)
            while not must_keep and self._sheddable_bytes > max(self._max_bytes, entry.size):
                self._shed()

    def take(self, worker: int) -> tuple[str, Job] | None:
        """Wait for that worker's next job; None once it is closed and there is none. Call `done` afterwards."""
        with self._lock:
            (turns, added), began = self._lanes[worker], time.monotonic()
            while added.wait_for(lambda: turns or self._closed) and turns:
                point = turns.popleft()
                if self._entries[point]:
                    entry = self._entries[point].popleft()
                    self._count(point, entry, -1)
                    self._taken.notify()
                    self._idled[worker] += time.monotonic() - began
                    return point, replace(entry.job, idled=self._idled[worker])
                del self._entries[point]
            return None

    def done(self, point: str, worker: int) -> None:
        with self._lock:
            if not (waiting := self._entries[point]):
                del self._entries[point]
            else:  # Once it is closed, another worker may have left.
                self._line_up(point, worker if self._closed else self._worker_of(point, waiting[0].job))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for lane in self._lanes.values():
                lane.added.notify_all()

    def _line_up(self, point: str, worker: int) -> None:
        self._lanes[worker].turns.append(point)
        self._lanes[worker].added.notify()

    def _shed(self) -> None:
        point = max(self._sheddable, key=self._sheddable.__getitem__)
        entries = self._entries[point]
        oldest = next(index for index, entry in enumerate(entries) if not entry.must_keep)
        self._count(point, entries[oldest], -1)
        del entries[oldest]
        self._counters["shed_recordings"] += 1

    def _count(self, point: str, entry: _Entry, sign: int) -> None:
        if entry.must_keep:
            self._kept_bytes += sign * entry.size
        else:
            self._sheddable[point] += sign * entry.size
            self._sheddable_bytes += sign * entry.size


def _size(job: Job) -> int:
    if isinstance(recording := job.recording, OverallValues):
        return _OVERHEAD
    return recording.samples.nbytes + (0 if recording.speed is None else recording.speed.nbytes) + _OVERHEAD
