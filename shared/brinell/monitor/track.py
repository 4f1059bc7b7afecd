"""The sizes of one finding or concern over time, in constant space."""

import math
from itertools import batched
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from brinell.fields import DAY
from brinell.monitor.conditions import Condition
from brinell.monitor.growth import Growth, growth_of
from brinell.units import SCALES

# With more steps than this, each two become one. Once they are a day wide the oldest goes instead.
MOST_STEPS, WIDEST_STEP = 64, DAY
# The limit, and the scatter against it, are means over about so many sightings.
_RECENT = 20


class Step(NamedTuple):
    """Sightings that are close in time."""

    time: float
    end: float
    sightings: int
    log_size: float
    highest: float

    def joined(self, later: Step) -> Step:
        share = later.sightings / (self.sightings + later.sightings)
        time, log_size = _blend(self.time, later.time, share), _blend(self.log_size, later.log_size, share)
        return Step(
            round(time, 3),
            later.end,
            self.sightings + later.sightings,
            round(log_size, 5),
            max(self.highest, later.highest),
        )


class Peak(BaseModel):
    """The recording in which a finding was clear and largest."""

    size: float
    rms: float
    rpm: float | None


class Track(BaseModel):
    """Accelerations are in m/s^2 where their unit is known."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    condition: Condition
    since: float
    seen_at: float
    missed: float = 0
    """The weight of the recordings since then."""
    steps: tuple[Step, ...] = ()
    width: float = 0
    """In seconds."""
    first_rms: float = 0
    """The highest of its first day."""
    first_size: float = 0
    """The highest of its first day as a clear finding, which began at `clear_since`."""
    clear_since: float | None = None
    peak: Peak | None = None
    log_limit: float | None = None
    log_share: float = 0
    """Of the limit, at the last sighting."""
    variance: float = 0
    """Of that, from one sighting to the next."""

    def seeing(self, time: float, size: float | None, limit: float | None) -> Track:
        seen = self.model_copy(update={"since": min(self.since, time), "seen_at": time, "missed": 0})
        if not size or size < 0:
            return seen
        steps, width = self._stepped(Step(time, time, 1, round(math.log(size), 5), float(f"{size:.5g}")))
        changes: dict[str, object] = {"steps": steps, "width": width}
        if limit:
            share, log_share = 1 / min(sum(step.sightings for step in steps), _RECENT), math.log(size / limit)
            changes |= {"log_limit": math.log(limit), "log_share": log_share}
            if self.log_limit is not None:
                changes["log_limit"] = _blend(self.log_limit, math.log(limit), share)
                changes["variance"] = _blend(self.variance, (log_share - self.log_share) ** 2 / 2, share)
        return seen.model_copy(update=changes)

    def finding(self, time: float, rms: float, clear: Peak | None) -> Track:
        """With what only a finding's track keeps. ``clear`` is this recording's, if the finding is clear in it."""
        changes: dict[str, object] = {}
        if not self.first_rms or time - self.since < DAY:
            changes["first_rms"] = max(self.first_rms, rms)
        began = time if self.clear_since is None else self.clear_since
        if clear and time - began < DAY:
            changes |= {"clear_since": began, "first_size": max(self.first_size, clear.size)}
        if clear and clear.size > (self.peak.size if self.peak else 0):
            changes["peak"] = clear
        return self.model_copy(update=changes)

    def growth(self) -> Growth | None:
        times, sizes = np.array([step.time for step in self.steps]), np.exp([step.log_size for step in self.steps])
        limit = None if self.log_limit is None else math.exp(self.log_limit)
        return growth_of(times, sizes, limit, math.sqrt(self.variance))

    def sizes_before(self, time: float) -> list[float]:
        """The highest of each step."""
        return [step.highest for step in self.steps if step.end <= time]

    def _stepped(self, new: Step) -> tuple[tuple[Step, ...], float]:
        steps, width = [step for step in self.steps if step.time <= new.time], self.width  # A clock can be set back.
        if steps and (new.time == steps[-1].time or (width and new.time // width == steps[-1].end // width)):
            return (*steps[:-1], steps[-1].joined(new)), width
        if len(steps) >= MOST_STEPS:
            wider = 2 * (steps[-1].time - steps[0].time) / len(steps)
            if wider < 2 * WIDEST_STEP and width < WIDEST_STEP:
                pairs = batched(steps, 2, strict=False)
                steps, width = (
                    [pair[0].joined(pair[1]) if pair[1:] else pair[0] for pair in pairs],
                    min(wider, WIDEST_STEP),
                )
        return (*steps[1 - MOST_STEPS :], new), width


def scale_of(unit: str | None) -> float:
    """From that unit to a track's."""
    return SCALES.get(unit or "", 1)


def _blend(old: float, new: float, share: float) -> float:
    return old + share * (new - old)
