"""From one point's messages to recordings. Samples on either side of a gap are never joined."""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from brinell.recording import Recording
from brinell_edge.mapping import Piece

# A message that comes early waits for those before it: behind this many others, or for this many seconds.
REORDER_MESSAGES, REORDER_SECONDS = 8, 2.0
# How long a message is remembered, to know its duplicate; and how long a stream may pause before it has ended.
MEMORY_SECONDS = 10.0
_REMEMBERED = 256
# Anything later than this by a sensor's clock is the clock's fault.
_MAX_AHEAD = 300


@dataclass(frozen=True)
class Job:
    """A recording that is due for diagnosis."""

    recording: Recording
    is_burst: bool
    arrived: float
    """When its last message did, in seconds since 1970."""
    flaw: str | None = None


class Assembler:
    """``span_of`` gives the samples in a span for a rate and a speed; ``counters`` is told of all that goes wrong."""

    def __init__(self, span_of: Callable[[float, float | None], int], counters: Counter[str]) -> None:
        self._span_of, self._counters = span_of, counters
        self._parts: list[Recording] = []
        self._length = self._span = 0
        self._next: float | None = None
        self._kind: tuple[object, ...] = ()
        self._early: list[tuple[Piece, float]] = []
        self._seen: OrderedDict[tuple[float | None, int], float] = OrderedDict()
        self._holes: deque[tuple[float, float, float]] = deque(maxlen=16)
        self._last_arrival = self._last_seconds = 0.0
        self._has_yielded = False

    def add(self, piece: Piece, digest: int, now: float, *, may_repeat: bool = False) -> Iterator[Job]:
        """``digest`` stands for the payload. With ``may_repeat``, an equal one is not taken for a duplicate."""
        if self._is_duplicate((piece.place, digest), now) and not may_repeat:
            self._counters["duplicates"] += 1
        elif piece.is_burst:
            self._counters["incomplete"] += bool(piece.flaw)
            yield _job(piece.recording, now, is_burst=True, flaw=piece.flaw)
        else:
            yield from self._extend(piece, now)
            self._last_arrival, self._last_seconds = now, piece.recording.seconds

    def tick(self, now: float) -> Iterator[Job]:
        """Give up on what has not come."""
        while self._early and now - min(arrival for _, arrival in self._early) > REORDER_SECONDS:
            yield from self._skip_gap(now)
        if self._parts and not self._has_yielded and now - self._last_arrival > MEMORY_SECONDS + 3 * self._last_seconds:
            yield from self._end_run(now)

    def _is_duplicate(self, key: tuple[float | None, int], now: float) -> bool:
        if now - self._seen.get(key, -np.inf) < MEMORY_SECONDS:
            return True
        self._seen[key] = now
        if len(self._seen) > _REMEMBERED:
            self._seen.popitem(last=False)
        return False

    def _extend(self, piece: Piece, now: float) -> Iterator[Job]:
        recording, place = piece.recording, piece.place
        kind = (recording.sample_rate, recording.unit, recording.channels)
        if place is not None and any(a <= place < b and now - at < MEMORY_SECONDS for a, b, at in self._holes):
            self._counters["late"] += 1
            return
        if place is None:  # With no counter and no clock, only a pause can show that something is missing.
            broken = now - self._last_arrival > 1 + 2 * recording.seconds
        else:
            broken = self._next is None or place < self._next - piece.slack
        if broken or kind != self._kind:
            while self._early:
                yield from self._skip_gap(now)
            self._counters["restarts"] += bool(self._kind)
            yield from self._end_run(now)
            self._kind, self._next, self._has_yielded = kind, place, False
            self._holes.clear()
        self._early.append((piece, now))
        yield from self._take_due(now)
        if len(self._early) > REORDER_MESSAGES:
            yield from self._skip_gap(now)

    def _take_due(self, now: float) -> Iterator[Job]:
        self._early.sort(key=lambda early: early[0].place or 0)
        while self._early:
            piece = self._early[0][0]
            if piece.place is not None and self._next is not None:
                if piece.place > self._next + piece.slack:
                    return
                if piece.place < self._next - piece.slack:  # It overlaps what was taken.
                    self._counters["late"] += 1
                    self._early.pop(0)
                    continue
                self._next = piece.place + len(piece.recording)
            self._early.pop(0)
            yield from self._append(piece.recording, now)

    def _skip_gap(self, now: float) -> Iterator[Job]:
        resumes = self._early[0][0].place or 0
        self._counters["gaps"] += 1
        self._holes.append((self._next or 0, resumes - self._early[0][0].slack, now))
        self._has_yielded = True  # A scrap before a gap says nothing about how the sensor sends.
        yield from self._end_run(now)
        self._next = resumes
        yield from self._take_due(now)

    def _append(self, recording: Recording, now: float) -> Iterator[Job]:
        while len(recording):
            if not self._parts:
                self._span = self._span_of(recording.sample_rate, recording.rpm)
            room = self._span - self._length
            self._parts.append(recording if len(recording) <= room else recording.cut(0, room))
            self._length += len(self._parts[-1])
            if self._length < self._span:
                return
            recording = recording.cut(room, len(recording))
            yield self._flush(now - recording.seconds, now)

    def _end_run(self, now: float) -> Iterator[Job]:
        """Half a span is worth judging. So is less if it is all there was, so that the user learns it is too short."""
        if self._parts and (2 * self._length >= self._span or not self._has_yielded):
            yield self._flush(self._last_arrival, now)
        self._parts, self._length = [], 0

    def _flush(self, ended: float, now: float) -> Job:
        parts, self._parts, self._length, self._has_yielded = self._parts, [], 0, True
        span = replace(parts[0], samples=np.concatenate([part.samples for part in parts], axis=1))
        speeds = [
            (stop - len(part) / 2, part.rpm)
            for part, stop in zip(parts, np.cumsum([len(p) for p in parts]), strict=True)
            if part.rpm is not None
        ]
        if len({rpm for _, rpm in speeds}) > 1:
            span = replace(span, speed=np.interp(np.arange(len(span)), *np.array(speeds).T))
        elif speeds:
            span = replace(span, rpm=speeds[0][1])
        return replace(_job(span, ended, is_burst=False), arrived=now)


def _job(recording: Recording, ended: float, *, is_burst: bool, flaw: str | None = None) -> Job:
    """A sensor with no clock, or with one that runs ahead, gets the gateway's."""
    if recording.time is None or recording.time.timestamp() > ended + _MAX_AHEAD:
        recording = replace(recording, time=datetime.fromtimestamp(max(ended - recording.seconds, 0), UTC))
    return Job(recording, is_burst, ended, flaw)
