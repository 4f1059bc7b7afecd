"""A point's baseline: one normal for each range of speed and load."""

import math

from pydantic import BaseModel

from brinell.baseline.normal import SETTLING, Comparison, Normal, Setup
from brinell.baseline.observation import Observation
from brinell.measure.usual import UsualLevels

DEFAULT_RECORDINGS = 20
# A range reaches this share of its speed either way, and this share of the highest load that is known.
SPEED_RANGE, LOAD_RANGE = 0.05, 0.15
MAX_RANGES = 64
# A sample rate within this share is the same sensor's.
_SAME_RATE = 0.02


class Baseline(BaseModel):
    """Plain data: store it with `model_dump_json`."""

    needed: int = DEFAULT_RECORDINGS
    ranges: list[Normal] = []
    frozen: bool = False
    former: list[Normal] | None = None
    """The ranges from before a person accepted a new state as normal. None if nobody has."""

    @property
    def size(self) -> int:
        return sum(len(normal.observations) for normal in self.ranges)

    def normal_for(self, setup: Setup) -> Normal:
        """The nearest range that fits, or a new one that has no observations."""
        place = _place_of(setup, self.ranges)
        return Normal(**dict(setup), needed=self.needed) if place is None else self.ranges[place]

    def compare(self, normal: Normal, seen: Observation, channels: tuple[str, ...]) -> Comparison | None:
        """With that range. A machine that goes back to its former state has not departed either."""
        comparison = normal.compare(seen, channels) if normal.ready else None
        if self.former and comparison and comparison.departed:
            place = _place_of(normal, self.former)
            earlier = None if place is None else self.former[place].compare(seen, channels)
            return earlier if earlier and not earlier.departed else comparison
        return comparison

    def usual_levels(self, setup: Setup, rows: list[int]) -> UsualLevels:
        """What was usual before a person accepted a new state still is, where it was higher."""
        usual = self.normal_for(setup).usual_levels(rows)
        if not usual or not self.former or (place := _place_of(setup, self.former)) is None:
            return usual
        earlier = self.former[place].usual_levels(rows)
        return {name: max(level, earlier.get(name, level)) for name, level in usual.items()}

    def is_vouched_for(self, normal: Normal, time: float | None) -> bool:
        """Whether a person has said, not long ago, that what this range is about to learn is normal."""
        if self.former is None or normal.ready:
            return False
        began = [other.observations[0].time or 0 for other in self.ranges if other.ready]
        return not began or (time or 0) - min(began) < SETTLING

    def wants(self, normal: Normal, time: float | None) -> bool:
        """Whether that range would learn from a recording of that time."""
        is_full = not normal.observations and len(self.ranges) >= MAX_RANGES
        return not self.frozen and not is_full and normal.wants(time)

    def lesson(self, normal: Normal, seen: Observation) -> Normal | None:
        """What `after` takes, or None if that range has no use for it."""
        return normal.holding([seen]) if self.wants(normal, seen.time) else None

    def after(self, lessons: list[Normal]) -> Baseline:
        """As it is once it has learned them. This one is not changed."""
        ranges = list(self.ranges)
        for lesson in lessons:
            place = _place_of(lesson, ranges)
            if place is None and len(ranges) < MAX_RANGES:
                ranges.append(lesson)
            elif place is not None and ranges[place].wants(lesson.observations[0].time):
                ranges[place] = ranges[place].after(lesson.observations)
        return self.model_copy(update={"ranges": ranges})

    def learn(self, lessons: list[Normal]) -> None:
        self.ranges = self.after(lessons).ranges

    def freeze(self) -> None:
        """Stop learning, and judge by all that there is, whatever its order."""
        self.frozen = True
        self.ranges = [
            own.holding(own.observations, needed=len(own.observations), is_given=True) for own in self.ranges
        ]

    def accepting(self) -> Baseline:
        """Ready to learn the machine as it is now."""
        original = [normal for normal in self.ranges if normal.ready] if self.former is None else self.former
        return Baseline(former=original)

    def as_before_accepting(self) -> Baseline:
        return self if self.former is None else Baseline(ranges=self.former)


def _place_of(setup: Setup, ranges: list[Normal]) -> int | None:
    load_reach = LOAD_RANGE * max(abs(other.load or 0) for other in (setup, *ranges))
    distances = [_distance(setup, normal, load_reach) for normal in ranges]
    return distances.index(min(distances)) if min(distances, default=math.inf) <= 1 else None


def _distance(one: Setup, other: Setup, load_reach: float) -> float:
    """1 at the edge of a range; infinite if they cannot be compared."""
    if _kind(one) != _kind(other) or not math.isclose(one.sample_rate, other.sample_rate, rel_tol=_SAME_RATE):
        return math.inf
    by_speed = abs(math.log(one.rpm / other.rpm)) / SPEED_RANGE if one.rpm and other.rpm else 0
    by_load = abs((one.load or 0) - (other.load or 0)) / load_reach if load_reach else 0
    return max(by_speed, by_load)


def _kind(setup: Setup) -> tuple[int, bool, bool, bool, bool]:
    return setup.channels, setup.has_unit, setup.is_faint, not setup.rpm, setup.load is None
