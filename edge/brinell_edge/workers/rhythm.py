"""How often a sensor sends: by that the cloud knows silence, and the gateway what never arrived."""

from statistics import median

from pydantic import BaseModel

from brinell_edge.job import Job

_KEPT = 9
# Until a sensor's second burst shows how often it sends.
_FIRST_GUESS_SECONDS = 3600
# What was held up on the way comes all at once after its pause, and is through within this time.
_CLUSTER_SECONDS = 600
# A sensor is regular if this many of its intervals are within this share of their median.
_REGULAR_INTERVALS, _REGULAR_SHARE = 3, 0.2
# A longer step of a sensor's clock is the clock being set.
_LONGEST_OUTAGE = 30 * 86_400


class Rhythm(BaseModel):
    heard_at: float = 0
    pauses: list[float] = []
    """Between arrivals."""
    paused_until: float = 0
    """When the last of those ended."""
    stamped_at: float = 0
    intervals: list[float] = []
    """Between bursts, by the sensor's own clock."""

    @property
    def every(self) -> float:
        """The usual seconds between recordings."""
        # The second longest pause: sensors that send in clusters are not called silent, and one outage is forgotten.
        pause = sorted(self.pauses)[-2] if len(self.pauses) > 2 else max(self.pauses, default=_FIRST_GUESS_SECONDS)
        return max(pause, median(self.intervals or [0]))

    def hear(self, job: Job) -> int:
        """Returns how many bursts seem to be missing before this one."""
        now = job.arrived
        pause = min(max(now - self.heard_at, 0), _LONGEST_OUTAGE)
        if not job.is_burst:
            self._note_pause(max(pause if self.heard_at else 0, job.turns * job.recording.seconds), now)
        elif not self.heard_at:
            self._note_pause(_FIRST_GUESS_SECONDS, now)
        elif len(self.pauses) < 2 or not 0 <= now - self.paused_until < min(self.pauses[-1] / 2, _CLUSTER_SECONDS):
            self._note_pause(pause, now)
        self.heard_at = now
        if job.is_burst and job.is_dated and job.recording.time:
            return self._note_stamp(job.recording.time.timestamp())
        self.stamped_at, self.intervals = 0, []
        return 0

    def _note_pause(self, pause: float, now: float) -> None:
        self.pauses, self.paused_until = [*self.pauses, pause][-_KEPT:], now

    def _note_stamp(self, stamp: float) -> int:
        interval, self.stamped_at = stamp - self.stamped_at, stamp
        if not 0 < interval <= _LONGEST_OUTAGE:
            return 0
        usual = median(self.intervals or [interval])
        alike = sum(abs(other / usual - 1) < _REGULAR_SHARE for other in self.intervals)
        is_regular = alike >= max(_REGULAR_INTERVALS, len(self.intervals) - 2)
        self.intervals = [*self.intervals, interval][-_KEPT:]
        return max(round(interval / usual) - 1, 0) if is_regular else 0
