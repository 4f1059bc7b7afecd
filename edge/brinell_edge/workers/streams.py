"""A worker's streams, and the memory and the time that it can spare for their studies."""

import zlib
from dataclasses import dataclass
from time import monotonic, process_time
from typing import NamedTuple

from brinell.diagnosis.stream import LOOK_SECONDS, Stream
from brinell.diagnosis.study import STUDY_SECONDS, spans_in_a_study
from brinell.diagnosis.verdict import Examination
from brinell.diagnosis.witnesses import Witnesses
from brinell.recording import Recording
from brinell_edge.job import Job
from brinell_edge.workers.monitor import Monitor

# For the spans that are gathered for studies.
ROOM_BYTES = 48 * 2**20
# Studies take this share of the time of a worker that is otherwise idle, and may save up so many seconds.
IDLE_SHARE, MOST_SAVED = 0.2, 2.0
# Each holds up the spans behind it, so that share falls with this power of the idle time: to an eighth at half.
_CAUTION = 3
# In seconds. The idle time is measured over no less.
_SHORTEST_WATCH = 1.0
# A study's spans that arrive within so many seconds are a replay, which nobody awaits span by span.
_REPLAY_SECONDS = STUDY_SECONDS / 3
# A stream that sends nothing for this long has a look due anyway.
_KEPT_SECONDS = LOOK_SECONDS


class _Claim(NamedTuple):
    size: int
    arrived: float


class _Clocks(NamedTuple):
    wall: float
    idle: float
    """Not what is left of the processor's time: on a full machine a worker spends much of that waiting for a core."""


@dataclass
class _Followed:
    stream: Stream
    terms: object
    silent_at: float = 0


class Streams:
    def __init__(self) -> None:
        self._streams: dict[str, _Followed] = {}
        self._claims: dict[str, _Claim] = {}
        self._claimed = 0
        self._saved = 0.0
        self._watched: _Clocks | None = None

    def examine(self, monitor: Monitor, job: Job, span: Recording, witnesses: Witnesses) -> Examination:
        """A stream outlasts its monitor, which any new order replaces: an alarm's id, say."""
        point, began = monitor.point, process_time()
        if not (followed := self._streams.get(point)) or followed.terms != monitor.terms:
            self._release(point)
            followed = self._streams[point] = _Followed(Stream(phase=zlib.crc32(point.encode())), monitor.terms)
        stream, followed.silent_at = followed.stream, job.arrived + _KEPT_SECONDS
        followed.terms = monitor.terms  # If they are equal but new, the next comparison would go through them again.
        if stream.is_study_due and point not in self._claims:
            self._claim(point, _Claim(spans_in_a_study(span) * span.samples.nbytes, job.arrived))
        self._save_up(_Clocks(monotonic(), job.idled))
        claim, studies = self._claims.get(point), stream.studies
        may_study = claim is not None and (self._saved > 0 or job.arrived - claim.arrived < _REPLAY_SECONDS)
        examined = stream.examine(span, job.number, job.time, witnesses, may_gather=bool(claim), may_study=may_study)
        if stream.studies > studies:
            self._saved = max(self._saved - (process_time() - began), -MOST_SAVED)
        if not stream.gathered:
            self._release(point)
        return examined

    def forget_the_silent(self, now: float) -> None:
        for point in [point for point, followed in self._streams.items() if followed.silent_at < now]:
            del self._streams[point]
            self._release(point)

    def _save_up(self, now: _Clocks) -> None:
        before = self._watched = self._watched or now
        if (passed := now.wall - before.wall) >= _SHORTEST_WATCH:
            idle = min(max(now.idle - before.idle, 0) / passed, 1)
            self._saved, self._watched = min(self._saved + IDLE_SHARE * idle**_CAUTION * passed, MOST_SAVED), now

    def _claim(self, point: str, claim: _Claim) -> None:
        if self._claimed + claim.size <= ROOM_BYTES:
            self._claims[point], self._claimed = claim, self._claimed + claim.size

    def _release(self, point: str) -> None:
        if claim := self._claims.pop(point, None):
            self._claimed -= claim.size
