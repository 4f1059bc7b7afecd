"""Signs that the broker is keeping messages from the gateway."""

import logging
import time
from collections import Counter

from brinell_edge.complaints import Complaints
from brinell_edge.spool.spool import Spool

# A gateway that has heard no sensor says so after this long, or after the shortest usual pause of those that it knows.
_PATIENCE_SECONDS = 10
_FILTERS_NAMED = 5
log = logging.getLogger(__name__)


class Deafness:
    """A broker need not say that its ACL keeps everything from a subscriber, so silence is the only sign."""

    def __init__(self, filters: list[str]) -> None:
        self._filters, self._began = filters, time.monotonic()
        self.problem: str | None = None

    def check(self, *, is_listening_in_vain: bool, usual_pause: float) -> None:
        if not is_listening_in_vain:
            self.problem = None
        elif not self.problem and time.monotonic() - self._began >= max(usual_pause, _PATIENCE_SECONDS):
            self.problem = (
                f"Nothing has been heard from any sensor on {', '.join(self._filters[:_FILTERS_NAMED])}. Check that "
                "they publish there, and that the broker's ACL lets them write and the agent read."
            )
            log.warning("%s", self.problem)


class Drops:
    """What did not fit the broker's queues. The last total seen is stored, to cover the agent's absence."""

    def __init__(self, spool: Spool, counters: Counter[str], complaints: Complaints) -> None:
        self._spool, self._counters, self._complaints = spool, counters, complaints

    def note(self, total: int, *, is_resumed: bool) -> None:
        """``total`` counts from the broker's start."""
        stored = self._spool.recall("broker_dropped").get("", "")
        if stored == str(total):
            return
        self._spool.write(memory={"broker_dropped": str(total)})
        if not stored.isdecimal() and not is_resumed:
            return  # What was dropped before the gateway's first visit was not its own.
        before = int(stored) if stored.isdecimal() else 0
        has_restarted = total < before
        if dropped := total if has_restarted else total - before:
            self._counters["broker_dropped"] += dropped
            self._complaints.add(
                "The broker has dropped messages",
                f"{dropped:,} did not fit its queue for this or another client. Raise its max_queued_messages.",
            )
