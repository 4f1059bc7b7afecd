"""Every healthy machine has tones. This says when they matter: at a level, or once they have grown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from brinell.findings import Basis, Certainty, Doubt, Finding, Line, Mark
from brinell.machine.place import Place
from brinell.machine.zones import USUAL_LIMITS, ZONE_LIMITS, MachineClass
from brinell.measure.measurements import Measurements
from brinell.measure.sources import Source
from brinell.measure.tones import Tone
from brinell.units import VELOCITY

# With no class, nothing below zone C of this one is clear, and a mode's lines are held against the usual limits.
STRICT_CLASS: MachineClass = "medium_rigid"
# In zone C, a mode's lines matter from a share of its limit: most of it for the shaft's own tone, half for any other.
FIRST_ORDER_SHARE, OTHER_SHARE = 0.9, 0.5
# Short of the limit themselves, they must also have this share of the overall velocity: else they are not its cause.
CAUSE = 0.5
# From this score a finding is suspect. One that is in doubt, or on a machine in a good zone, stops at the second.
SUSPECT, DOUBTED = 0.75, 0.99
# Of two modes that cannot be told apart, the less likely scores this share of the other.
RUNNER_UP = 0.9
# A mode whose sign is better explained by another scores this share.
OUTSHONE = 0.4
# Lines that no healthy machine is loud at are suspect in zone B too, from this share of the limit.
EARLY_SHARE = 0.7
# Lines are clear at this many times the top of their usual range, beyond any rise of the floor under them,
GROWN = 2.5
# if they have also gained this share of the limit, which ISO 20816 calls a significant change.
SIGNIFICANT_CHANGE = 0.25
# With no unit, they must have this share of the overall velocity instead.
NOTICEABLE = 0.3
# The overall velocity has risen from this many times the top of its usual range.
RISEN = 1.1
# The names under which the baseline learns it, and the floor's lowest band.
OVERALL, LOW_FLOOR = "velocity", "floor 0"
_LINES_SHOWN = 6
# Lines below this share of the strongest are left out of a finding.
_WORTH_SHOWING = 0.1


class Weight(NamedTuple):
    score: float
    """From 1 up it is clear."""
    is_finding: bool
    growth: float | None = None
    """As a multiple of the usual, if that is what counts."""

    @classmethod
    def of(cls, score: float, growth: float | None = None) -> Weight:
        return cls(score, score >= SUSPECT, growth)

    @property
    def basis(self) -> Basis:
        return "signature" if self.growth is None else "growth"

    def doubted(self, share: float = 1) -> Weight:
        return self._replace(score=share * min(self.score, DOUBTED))

    @property
    def certainty(self) -> Certainty:
        return "clear" if self.score >= 1 else "suspect"


WEIGHTLESS = Weight(0, is_finding=False)


@dataclass(frozen=True)
class Gauge:
    measured: Measurements
    place: Place

    @property
    def has_unit(self) -> bool:
        return self.measured.signal.recording.unit is not None

    @property
    def can_weigh(self) -> bool:
        return self.has_unit or LOW_FLOOR in self.measured.usual

    @property
    def limits(self) -> tuple[float, float]:
        """In mm/s, for `plan` and for `act`."""
        return self.place.velocity_limits or USUAL_LIMITS

    @property
    def common_rise(self) -> float:
        """By how much load has lifted everything at low frequencies beyond its usual range."""
        usual = self.measured.usual.get(LOW_FLOOR)
        return max(self.measured.tones.floors[0] / usual.top, 1) if usual else 1

    @property
    def has_risen(self) -> bool:
        """Overall. If not, a line that has grown where two sources meet has only changed hands."""
        return self.measured.velocity > RISEN * (self.usual(OVERALL) or math.inf)

    def usual(self, name: str) -> float | None:
        usual = self.measured.usual.get(name)
        return usual.top * self.common_rise if usual else None

    def by_level(self, size: float, share: float, *, may_be_early: bool = False) -> Weight:
        """Lines of ``size`` mm/s, which matter from that ``share`` of the limit."""
        if not self.has_unit:
            return WEIGHTLESS
        score = size / (share * self.limits[0])
        if self.is_loud(size) and size >= min(CAUSE * self.measured.velocity, self.limits[0]):
            return Weight.of(score)
        is_early = may_be_early and size >= EARLY_SHARE * self.limits[0]
        return Weight(min(score, self._loudness(size), DOUBTED if is_early else SUSPECT), is_early)

    def is_loud(self, size: float = 0) -> bool:
        """Whether the machine is in zone C or D. Lines of that ``size`` count even if they lie below the band."""
        return self._loudness(size) > 1

    def _loudness(self, size: float) -> float:
        zone_c = (self.place.velocity_limits or ZONE_LIMITS[STRICT_CLASS][1:])[0]
        return max(self.measured.velocity, size) / zone_c if self.has_unit else 0

    def by_growth(self, levels: Mapping[str, float], *, is_velocity: bool = True) -> Weight:
        """Of those ``levels`` together, as the baseline has learned them."""
        usual = [self.usual(name) for name in levels]
        if None in usual or not (then := math.hypot(*filter(None, usual))):
            return WEIGHTLESS
        now = math.hypot(*levels.values())
        score = now / then / GROWN
        if self.has_unit and is_velocity:
            score = min(score, (now - then) / (SIGNIFICANT_CHANGE * self.limits[0]))
        elif is_velocity:
            score = min(score, now / (NOTICEABLE * max(self.measured.velocity, now)))
        return Weight.of(max(score, 0), round(now / then, 2))

    def finding(
        self, mode: str, source: Source, pattern: str, weight: Weight, tones: list[Tone], doubts: list[Doubt]
    ) -> Finding:
        """One whose size is the velocity of those ``tones``."""
        sources = self.measured.sources
        strongest = max(tones, key=lambda tone: tone.velocity)
        return Finding(
            component=f"{source.shaft} drive" if source.kind == "belt" else source.shaft,
            order=round(source.hz / sources.own.hz, 4) if sources else None,
            mode=mode,
            pattern=pattern,
            certainty=weight.certainty,
            score=weight.score,
            basis=weight.basis,
            growth=weight.growth,
            doubts=doubts,
            size=size_of(tones) if self.has_unit else None,
            unit=VELOCITY if self.has_unit else None,
            limit=self.limits[1] if self.has_unit else None,
            lines=self.lines(tones),
            channel=self.channel_of(strongest),
        )

    def mark(self, name: str, source: Source, tones: list[Tone]) -> Mark:
        velocity = round(size_of(tones), 3) if self.has_unit else None
        return Mark(name=name, shaft=source.shaft, hz=round(source.hz, 3), velocity=velocity)

    def lines(self, tones: list[Tone]) -> list[Line]:
        """The strongest, in the order of their frequencies."""
        strongest = sorted(tones, key=lambda tone: -tone.velocity)[:_LINES_SHOWN]
        return [
            Line(
                hz=round(tone.hz, 3),
                ratio=round(tone.ratio, 2),
                velocity=round(tone.velocity, 3) if self.has_unit else None,
            )
            for tone in sorted(strongest)
            if tone.velocity > _WORTH_SHOWING * strongest[0].velocity
        ]

    def channel_of(self, tone: Tone) -> str:
        return self.measured.signal.recording.channels[tone.velocities.index(tone.velocity)]


def heaviest(*weights: Weight) -> Weight:
    return max(weights, key=lambda weight: (weight.is_finding, weight.score))


def size_of(tones: list[Tone]) -> float:
    """Their velocity together, on the channel where that is highest."""
    return max(map(math.hypot, *(tone.velocities for tone in tones), strict=True)) if tones else 0


def level_of(tones: list[Tone]) -> float:
    """What a baseline learns: their size, or what the floor could hide."""
    return max([size_of(tones), 1e-12, *(tone.noise for tone in tones)])
