"""How each point stands, and what of that the cloud and the broker have yet to hear."""

from collections.abc import Iterable

from brinell.messages.retained import AlarmMessage
from brinell.messages.uplink import Batch, Latest
from brinell_edge.summary import Summary

_WINDOWS_REPORTED = 16
_MAX_AGE = 1e8


class Board:
    """Its owner holds the lock."""

    def __init__(self, summaries: dict[str, Summary]) -> None:
        self.summaries = summaries
        self._reported: dict[str, Summary] = {}
        self._offered: dict[str, Summary] = {}
        self._unpublished: set[str] = set()
        self._published: set[str] = set()

    def post(self, summaries: dict[str, Summary]) -> None:
        for point, summary in summaries.items():
            before, self.summaries[point] = self.summaries.get(point), summary
            is_first = summary.latest is not None and point not in self._published
            if is_first or summary.alarms != (before.alarms if before else []):
                self._unpublished.add(point)
            if summary.latest is None:  # It was released or repaired, and speaks anew when it is next heard.
                self._published.discard(point)

    def news(self, points: Iterable[str], now: float) -> Batch:
        batch = Batch()
        for point in points:
            summary, reported = self.summaries[point], self._reported.get(point)
            is_fresh = not reported or (summary.latest != reported.latest and summary.is_news_after(reported))
            if is_fresh and (found := summary.diagnosis()):
                del found.windows[_WINDOWS_REPORTED:]
                age = min(max(now - summary.heard_at, 0), _MAX_AGE)
                batch.latest[point] = Latest(diagnosis=found, age=age, every=summary.every)
                self._offered[point] = summary
            if summary.standing:
                batch.standing[point] = summary.standing
        return batch

    def delivered(self, batch: Batch) -> None:
        self._reported |= {point: self._offered[point] for point in batch.latest}

    def forget_deliveries(self) -> None:
        self._reported = {}

    def alarm_messages(self, *, everything: bool) -> list[AlarmMessage]:
        points, self._unpublished = set(self.summaries) if everything else self._unpublished, set()
        self._published |= {point for point in points if self.summaries[point].latest}
        return [AlarmMessage.of(point, self.summaries[point].alarms) for point in points]
