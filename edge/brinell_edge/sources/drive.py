"""A shaft's speed, its load or its temperature, as a drive or a PLC reports it apart from the samples."""

import math
import threading
from array import array
from bisect import bisect_left, bisect_right
from dataclasses import replace

import numpy as np

from brinell.messages.samples import with_process_values
from brinell.recording import MAX_RPM, Recording
from brinell.units import in_celsius
from brinell_edge.job import Job

# Drives often publish only on a change, so across a longer pause the speed held rather than drifted.
_HOLD_SECONDS = 2.0
# Reports closer together than this were queued on the way, or say nothing new: the last one counts.
_SHORTEST_STEP = 0.05
_MAX_REPORTS = 2**15
# A stream is live. If its stamps lag by more than this, its clock is wrong.
_LIVE_SECONDS = 60
_UNKNOWN = "The drive's speed at the time of this recording is not known; check its source, and the sensor's clock."


class DriveValue:
    """Values are as the drive gives them, and times by the gateway's clock. Any thread may report."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._times, self._values = array("d"), array("d")
        """From a NaN until the next report, the value is unknown."""
        self._listening_since = 0.0
        self._running: tuple[float, float] | None = None
        """The lowest and the highest speed but 0."""
        self.doubt: str | None = None
        """Why it has no value now, if its source has said."""

    def latest(self, now: float, max_age: float) -> float | None:
        with self._lock:
            is_known = self._times and now - self._times[-1] <= max_age and not math.isnan(self._values[-1])
            return self._values[-1] if is_known else None

    def report(self, now: float, value: float, *, is_retained: bool = False) -> None:
        # A retained report is of unknown age, and comes anew with each connection. An old 0 would hide every fault.
        if is_retained and (not value or self._values[-1:] == array("d", [value])):
            return
        if value:
            low, high = self._running or (abs(value), abs(value))
            self._running = min(low, abs(value)), max(high, abs(value))
        with self._lock:
            if self._times and math.isnan(self._values[-1]) and now - self._times[-1] < _HOLD_SECONDS:
                del self._times[-1], self._values[-1]  # A rebirth's moment of doubt is no longer than any other pause.
            self._append(now, value)
            self.doubt = None

    def lose(self, now: float, why: str) -> None:
        """It is unknown from now until the next report."""
        with self._lock:
            if self._times and not math.isnan(self._values[-1]):
                self._append(now, math.nan)
            self.doubt = why

    def _append(self, now: float, value: float) -> None:
        if self._times and now < self._times[-1]:  # The clock was set back.
            del self._times[:], self._values[:]
        if self._times and now - self._times[-1] < _SHORTEST_STEP and not math.isnan(value):
            self._values[-1] = value
            return
        if len(self._times) >= _MAX_REPORTS:
            del self._times[: _MAX_REPORTS // 8], self._values[: _MAX_REPORTS // 8]
        self._times.append(now)
        self._values.append(value)

    def resume(self, now: float) -> None:
        """After a break in the connection, during which the speed may have changed."""
        self._listening_since = now

    def as_speed(self, job: Job, ratio: float, max_age: float, *, may_be_held: bool = False) -> Job:
        """Give a recording that has no speed of its own the one at each of its samples, if that is known.

        With ``may_be_held``, the broker may have kept it waiting, so its arrival does not tell when it was measured.
        """
        recording = job.recording
        if recording.rpm is not None or (isinstance(recording, Recording) and recording.speed is not None):
            return job
        if (values := self._during(job, max_age, may_be_held)) is None or np.isnan(values).any():
            running = self._running and (ratio * self._running[0], ratio * self._running[1])
            unknown = replace(recording, remarks=(*recording.remarks, _UNKNOWN))
            return replace(job, recording=unknown, drive_range=running)
        if isinstance(recording, Recording):
            return replace(job, recording=replace(recording, speed=ratio * np.abs(values)))
        return replace(job, recording=replace(recording, rpm=min(ratio * abs(float(values[0])), MAX_RPM)))

    def as_load(self, job: Job, max_age: float, *, may_be_held: bool = False) -> Job:
        """The same for its mean load."""
        if job.recording.load is not None or (load := self._mean(job, max_age, may_be_held)) is None:
            return job
        return replace(job, recording=with_process_values(job.recording, {"load": load}))

    def as_temperature(self, job: Job, unit: str, max_age: float, *, may_be_held: bool = False) -> Job:
        """The same for its temperature, which the source gives in ``unit``."""
        if job.recording.temperature is not None or (degrees := self._mean(job, max_age, may_be_held)) is None:
            return job
        return replace(job, recording=with_process_values(job.recording, {"temperature": in_celsius(degrees, unit)}))

    def _mean(self, job: Job, max_age: float, may_be_held: bool) -> float | None:
        values = self._during(job, max_age, may_be_held)
        return None if values is None or math.isnan(mean := float(values.mean())) else mean

    def _during(self, job: Job, max_age: float, may_be_held: bool) -> np.ndarray | None:
        """At each of its samples."""
        recording = job.recording
        start = job.arrived - recording.seconds
        stamp = recording.time.timestamp() if recording.time else start
        if is_dated := job.is_dated and (job.is_burst or start - stamp < _LIVE_SECONDS):
            start = min(stamp, start)
        times = start + (
            np.arange(len(recording)) / recording.sample_rate if isinstance(recording, Recording) else np.zeros(1)
        )
        if may_be_held and job.is_burst and not is_dated:  # The broker keeps the order, so the last report is its own.
            times[:] = job.arrived + _HOLD_SECONDS
        with self._lock:
            return self._at(times) if self._is_known(times[0], times[-1], max_age, is_dated) else None

    def _is_known(self, start: float, end: float, max_age: float, is_dated: bool) -> bool:
        if not self._times or (is_dated and end + _HOLD_SECONDS < max(self._times[0], self._listening_since)):
            return False
        in_force = bisect_right(self._times, start) - 1
        return in_force < 0 or start - self._times[in_force] <= max_age

    def _comes_by(self, report: int, time: float) -> bool:
        return report < len(self._times) and self._times[report] <= time

    def _at(self, times: np.ndarray) -> np.ndarray:
        first, last = max(bisect_right(self._times, times[0]) - 1, 0), bisect_left(self._times, times[-1]) + 1
        if math.isnan(self._values[first]) and self._comes_by(first + 1, times[-1] + _HOLD_SECONDS):
            # Like a first report, it speaks for the recording that has just ended. A sensor may wake to send both.
            first, last = first + 1, max(last, first + 2)
        knots: list[tuple[float, float]] = []
        for time, value in zip(self._times[first:last], self._values[first:last], strict=True):
            if knots and math.isnan(value):  # It held until it was lost.
                knots.append((math.nextafter(time, 0), knots[-1][1]))
            elif knots and time - knots[-1][0] > _HOLD_SECONDS:
                knots.append((time - _HOLD_SECONDS / 2, knots[-1][1]))
            knots.append((time, value))
        return np.interp(times, *np.array(knots).T)
