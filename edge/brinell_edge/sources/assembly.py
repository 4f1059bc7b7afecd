"""From one point's messages to recordings. Samples on either side of a gap are never joined."""

import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from brinell.recording import OverallValues, Recording
from brinell_edge.decoding.mapping import Piece
from brinell_edge.job import Job
from brinell_edge.sources.span import Room, Span

# A message that comes early waits for those before it: behind this many others, or for this many seconds.
REORDER_MESSAGES, REORDER_SECONDS = 8, 2.0
# How long a message is remembered, to know its duplicate; and how long a stream may pause before it has ended.
MEMORY_SECONDS = 10.0
_REMEMBERED = 256
# Anything later than this by a sensor's clock is the clock's fault.
_MAX_AHEAD = 300
# After this many spans' worth of scraps with no diagnosis, the stream itself is at fault.
_SPANS_OF_SCRAPS = 2
_BROKEN_UP = (
    "The stream has too many gaps to fill half a span: messages are lost, or its counter, times or rate are wrong."
)


class Assembler:
    """``span_of`` gives the samples in a span for a rate and a speed; ``counters`` is told of all that goes wrong."""

    def __init__(self, span_of: Callable[[float, float | None], int], counters: Counter[str], room: Room) -> None:
        self._span_of, self._counters, self._room = span_of, counters, room
        self._span: Span | None = None
        self._scrapped = 0
        """Samples since the last diagnosis that were too few between two gaps."""
        self._shed = 0.0
        """Spans' worth of samples for which there was no room."""
        self._next: float | None = None
        self._kind: tuple[object, ...] = ()
        self._early: list[tuple[Piece, float]] = []
        self._seen: OrderedDict[tuple[float | None, int], float] = OrderedDict()
        self._holes: deque[tuple[float, float, float]] = deque(maxlen=16)
        self._last_arrival = self._last_seconds = 0.0
        self._has_yielded = False
        self._number = 0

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

    def add_values(self, values: OverallValues, digest: int, now: float, *, may_repeat: bool) -> Iterator[Job]:
        if self._is_duplicate((None, digest), now) and not may_repeat:
            self._counters["duplicates"] += 1
        else:
            yield _job(values, now, is_burst=True)

    def tick(self, now: float) -> Iterator[Job]:
        """Give up on what has not come."""
        while self._early and now - min(arrival for _, arrival in self._early) > REORDER_SECONDS:
            yield from self._skip_gap(now)
        has_paused = now - self._last_arrival > MEMORY_SECONDS + 3 * self._last_seconds
        if has_paused and (not self._has_yielded or self._room.waiting):
            yield from self._end_run(now)
            self._room.release(self)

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
        while True:
            if not self._span:
                length = self._span_of(recording.sample_rate, recording.rpm)
                if not self._room.claim(self, len(recording.samples), length):
                    counted, self._shed = math.ceil(self._shed), self._shed + len(recording) / length
                    self._counters["shed_recordings"] += math.ceil(self._shed) - counted
                    self._number += 1
                    return
                self._span = Span(recording, length)
            taken = self._span.fill(recording)
            if self._span.filled == self._span.length:
                yield self._flush(self._span, now - (len(recording) - taken) / recording.sample_rate, now)
            if taken == len(recording):
                return
            recording = recording.cut(taken, len(recording))

    def _end_run(self, now: float) -> Iterator[Job]:
        """Half a span is worth judging. So is less if it is all there was, so that the user learns it is too short."""
        span, self._span = self._span, None
        self._scrapped += span.filled if span else 0
        if span and (2 * span.filled >= span.length or not self._has_yielded):
            yield self._flush(span, self._last_arrival, now)
        elif span and self._scrapped >= _SPANS_OF_SCRAPS * span.length:
            yield replace(self._flush(span, self._last_arrival, now), flaw=_BROKEN_UP)
        self._number += 1

    def _flush(self, span: Span, ended: float, now: float) -> Job:
        self._span, self._scrapped, self._has_yielded = None, 0, True
        job = _job(span.recording(), ended, is_burst=False)
        job = replace(job, arrived=now, turns=self._room.turns, number=self._number)
        self._number += 1
        self._room.release(self)
        return job


def _job(recording: Recording | OverallValues, ended: float, *, is_burst: bool, flaw: str | None = None) -> Job:
    """A sensor with no clock, or with one that runs ahead, gets the gateway's."""
    is_dated = recording.time is not None and recording.time.timestamp() <= ended + _MAX_AHEAD
    if not is_dated:
        recording = replace(recording, time=datetime.fromtimestamp(max(ended - recording.seconds, 0), UTC))
    return Job(recording, is_burst, ended, flaw, is_dated)
