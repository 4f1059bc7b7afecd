"""Which points make a machine, and which worker owns it."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple


class _Load(NamedTuple):
    worker: int
    is_stream: bool


class Roster:
    """``machine_of`` names a point's machine; None for a point that the gateway ignores."""

    def __init__(self, workers: int, machine_of: Callable[[str], str | None]) -> None:
        self._workers, self._machine_of = range(workers), machine_of
        self._machines: dict[str, str] = {}
        """By point."""
        self._points: dict[str, list[str]] = {}
        self._owners: dict[str, int] = {}
        self._counted: dict[str, _Load] = {}
        self._loads: Counter[_Load] = Counter()
        self._lock = threading.Lock()

    def owner(self, point: str, *, is_stream: bool) -> int | None:
        """A machine that has none goes to the least busy worker. ``is_stream`` says what the point has just sent."""
        with self._lock:
            if not (machine := self._machines.get(point) or self._enter(point)):
                return None
            if machine not in self._owners:
                # One stream is more work than a thousand hourly bursts, so each kind is shared out by itself.
                self._owners[machine] = min(self._workers, key=lambda worker: self._loads[_Load(worker, is_stream)])
            load = _Load(self._owners[machine], is_stream)
            if self._counted.get(point) != load:
                self._uncount(point)
                self._counted[point] = load
                self._loads[load] += 1
            return load.worker

    def beside(self, point: str) -> list[str]:
        """The points of its machine, with itself."""
        with self._lock:
            return list(self._points[self._machines[point]])

    def update(self, point: str, *, is_heard: bool) -> None:
        """After its orders have changed. No worker may hold it."""
        with self._lock:
            if (former := self._machines.get(point)) == self._machine_of(point):
                return
            if former:
                self._leave(point, former)
            if is_heard:
                self._enter(point)

    def _enter(self, point: str) -> str | None:
        if machine := self._machine_of(point):
            self._machines[point] = machine
            self._points.setdefault(machine, []).append(point)
        return machine

    def _leave(self, point: str, machine: str) -> None:
        self._uncount(point)
        del self._machines[point]
        self._points[machine].remove(point)
        if not self._points[machine]:
            del self._points[machine]
            self._owners.pop(machine, None)

    def _uncount(self, point: str) -> None:
        if load := self._counted.pop(point, None):
            self._loads[load] -= 1
