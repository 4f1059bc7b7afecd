"""A span while it fills, and the memory that all such spans share."""

import mmap
from dataclasses import replace

import numpy as np

from brinell.recording import Recording

_SAMPLE = np.dtype(np.float32)
_LARGE_BYTES = 2**20
# Speeds that come with messages are kept no closer together than this.
_SPEED_STEP_SECONDS = 0.01


class Room:
    """A span claims its full size when it begins. If there is too little for all, streams take turns."""

    def __init__(self, max_bytes: float) -> None:
        self._free = self._max_bytes = max_bytes
        self._held: dict[object, float] = {}
        self._queue: dict[object, float] = {}

    @property
    def waiting(self) -> int:
        return len(self._queue)

    @property
    def turns(self) -> float:
        """A stream has room for one span in this many."""
        return 1 + len(self._queue) / max(len(self._held), 1)

    def claim(self, owner: object, channels: int, length: int) -> bool:
        """If it is refused, ``owner`` keeps its place in the queue until it is served or calls `release`."""
        size = min(channels * length * _SAMPLE.itemsize, self._max_bytes)
        if size > self._held.get(owner, 0):
            self._free += self._held.pop(owner, 0)
            self._queue[owner] = size
            self._serve()
        return owner in self._held

    def release(self, owner: object) -> None:
        self._queue.pop(owner, None)
        self._free += self._held.pop(owner, 0)
        self._serve()

    def _serve(self) -> None:
        while self._queue and self._queue[first := next(iter(self._queue))] <= self._free:
            self._held[first] = self._queue.pop(first)
            self._free -= self._held[first]


class Span:
    def __init__(self, first: Recording, length: int) -> None:
        self._whole = replace(first, samples=_buffer(len(first.samples), length))
        self._speeds: list[tuple[float, float]] = []
        """At the middle of each message."""
        self.length, self.filled = length, 0

    def fill(self, recording: Recording) -> int:
        """Returns how many of its samples there was room for."""
        count = min(len(recording), self.length - self.filled)
        with np.errstate(over="ignore"):
            self._whole.samples[:, self.filled : self.filled + count] = recording.samples[:, :count]
        middle, step = self.filled + count / 2, _SPEED_STEP_SECONDS * recording.sample_rate
        if recording.rpm is not None and (not self._speeds or middle - self._speeds[-1][0] >= step):
            self._speeds.append((middle, recording.rpm))
        self.filled += count
        return count

    def recording(self) -> Recording:
        span = self._whole
        if self.filled < self.length:
            span = replace(span, samples=span.samples[:, : self.filled].copy())
        if len({rpm for _, rpm in self._speeds}) > 1:
            return replace(span, speed=np.interp(np.arange(len(span)), *np.array(self._speeds).T))
        return replace(span, rpm=self._speeds[0][1]) if self._speeds else span


def _buffer(channels: int, length: int) -> np.ndarray:
    """A large one comes straight from the system, which takes it back after use. The heap would keep it."""
    size = channels * length * _SAMPLE.itemsize
    if size < _LARGE_BYTES:
        return np.empty((channels, length), _SAMPLE)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), _SAMPLE).reshape(channels, length)
