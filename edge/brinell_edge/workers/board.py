"""How each point stands, and what of that the cloud and the broker have yet to hear."""

from collections.abc import Iterable
from typing import NamedTuple

from brinell.diagnosis.schema import State
from brinell.messages.retained import AlarmMessage
from brinell.messages.uplink import Batch, Latest
from brinell_edge.summary import Summary

# The cloud hears of a stream's latest diagnosis no more often than this, in seconds, unless its state has changed.
STREAM_NEWS_SECONDS = 10
_WINDOWS_REPORTED = 16
_MAX_AGE = 1e8


class _Reported(NamedTuple):
    id: str | None
    state: State | None
    heard_at: float


class Board:
    """Its owner holds the lock."""

    def __init__(self, summaries: dict[str, Summary]) -> None:
        self.summaries = summaries
        self._reported: dict[str, _Reported] = {}
        self._offered: dict[str, float] = {}
        self._unpublished: set[str] = set()
        self._published: set[str] = set()

    def post(self, summaries: dict[str, Summary]) -> None:
        for point, summary in summaries.items():
            before, self.summaries[point] = self.summaries.get(point), summary
            is_first = summary.latest is not None and point not in self._published
            if is_first or summary.alarms != (before.alarms if before else []):
                self._unpublished.add(point)
            if summary.latest is None:  # It was released, and speaks anew if it comes back.
                self._published.discard(point)

    def news(self, points: Iterable[str], now: float) -> Batch:
        batch = Batch()
        for point in points:
            summary = self.summaries[point]
            if self._is_fresh(point, summary, now) and (found := summary.diagnosis()):
                del found.windows[_WINDOWS_REPORTED:]
                age = min(max(now - summary.heard_at, 0), _MAX_AGE)
                batch.latest[point] = Latest(diagnosis=found, age=age, every=summary.every)
                self._offered[point] = summary.heard_at
            if summary.standing:
                batch.standing[point] = summary.standing
        return batch

    def delivered(self, batch: Batch) -> None:
        for point, latest in batch.latest.items():
            self._reported[point] = _Reported(latest.diagnosis.id, latest.diagnosis.state, self._offered[point])

    def forget_deliveries(self) -> None:
        self._reported = {}

    def alarm_messages(self, *, everything: bool) -> list[AlarmMessage]:
        points, self._unpublished = set(self.summaries) if everything else self._unpublished, set()
        self._published |= {point for point in points if self.summaries[point].latest}
        return [AlarmMessage.of(point, self.summaries[point].alarms) for point in points]

    def _is_fresh(self, point: str, summary: Summary, now: float) -> bool:
        if not (reported := self._reported.get(point)):
            return True
        is_routine = summary.is_stream and summary.state == reported.state
        return summary.id != reported.id and not (is_routine and 0 <= now - reported.heard_at < STREAM_NEWS_SECONDS)
