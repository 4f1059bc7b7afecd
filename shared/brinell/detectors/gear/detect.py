"""The detector of damaged gears, for each wheel that the machine's description has."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from brinell.detectors import doubts
from brinell.detectors.detector import Detection, Detector
from brinell.detectors.gauge import SUSPECT, WEIGHTLESS, Gauge, Weight, heaviest
from brinell.detectors.gear.signs import Blows, Sidebands, Wheel, blows_of, sidebands_of
from brinell.findings import Finding, Line
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.measure.sources import Sources
from brinell.units import GRAVITY

# Sidebands are suspect from the first share of their mesh, and clear from the second. A sound wheel's run-out makes
# up to a third, but a real gearbox that was said to be sound reached 0.9.
MODULATED, OVERMODULATED = 0.38, 1.0
# Short of that they are a gearbox's way, once its baseline has them and they are below this multiple of the usual.
AS_USUAL = 1.3
# Blows are a broken tooth's from this share of the energy of the signal's quick changes.
STRIKING = 0.2
# In m/s^2: sidebands, or a tooth's blows, matter from this size.
LEAST_SIZE = 0.03 * GRAVITY
# Beside the wheel that leads, one with less than this share of its modulation only passes that on.
ECHO = 0.6
# Rates within this share are the same.
SAME_RATE = 0.005


def detect(measured: Measurements, place: Place) -> Detection:
    if not any(shaft.gear for shaft in place.described_shafts):
        return Detection()
    gauge, sources = Gauge(measured, place), measured.sources
    if not sources:
        return GEAR.declines("Gears can be checked only at a known, steady speed.")
    wheels = [_Examined(gauge, sources, wheel) for wheel in _wheels(place, sources)]
    findings = [wheel.finding(rivals) for wheel, rivals in _leading([own for own in wheels if own.weight.is_finding])]
    meshes = [(mesh, [line.tone for line in sources.family(mesh)]) for mesh in sources.of_kind("mesh")]
    detection = Detection(
        levels={name: level for wheel in wheels for name, level in wheel.levels.items()},
        marks=[gauge.mark("mesh", mesh, tones) for mesh, tones in meshes if tones],
    )
    if unheard := next((own.wheel for own in wheels if not own.sidebands and not own.blows), None):
        detection.unchecked.append(GEAR.could_not_check(f"The recording is too slow or short for the {unheard.name}."))
    if gauge.can_weigh:
        detection.findings, detection.scores = findings, {"gear": max(wheel.weight.score for wheel in wheels)}
    else:
        detection.patterns = findings
        detection.unchecked.append(GEAR.could_not_check("A gear's level needs the unit, or a baseline."))
    return detection


GEAR = Detector("gear", ("gear",), detect)


def _wheels(place: Place, sources: Sources) -> Iterator[Wheel]:
    for mesh in sources.of_kind("mesh"):
        shaft = place.machine.shaft(mesh.shaft)
        if shaft.gear and shaft.driven_by:
            driving, driven = shaft.gear
            yield Wheel(shaft.driven_by, driving, mesh.hz / driving, mesh, mesh.hz / driven)
            yield Wheel(shaft.name, driven, mesh.hz / driven, mesh, mesh.hz / driving)


def _leading(suspects: list[_Examined]) -> list[tuple[_Examined, list[str]]]:
    """At most one, with the wheels that fit as well: a fault shakes the others too, and a slow wheel's blows also
    fall on a faster one's rate. Wheels at one speed are told apart only by the sidebands of their meshes.
    """
    if not suspects:
        return []
    striking = [own for own in suspects if own.by_blows.is_finding]
    strongest = max(striking or suspects, key=lambda own: own.size)
    is_slower = [own for own in striking if _is_a_multiple(strongest.wheel.hz / own.wheel.hz)]
    rate = min(own.wheel.hz for own in [strongest, *is_slower])
    alike = [own for own in suspects if math.isclose(own.wheel.hz, rate, rel_tol=SAME_RATE)]
    first = max(alike, key=lambda own: own.modulation)
    is_told_apart = first.modulation >= MODULATED / 2
    rivals = (own for own in alike if own is not first)
    return [
        (first, [own.wheel.name for own in rivals if not is_told_apart or own.modulation > ECHO * first.modulation])
    ]


def _is_a_multiple(ratio: float) -> bool:
    return math.isclose(ratio, round(ratio), rel_tol=SAME_RATE)


@dataclass(frozen=True)
class _Examined:
    gauge: Gauge
    sources: Sources
    wheel: Wheel

    @cached_property
    def sidebands(self) -> Sidebands | None:
        return sidebands_of(self.wheel, self.sources)

    @cached_property
    def blows(self) -> Blows | None:
        return blows_of(self.wheel, self.gauge.measured.jolts)

    @property
    def modulation(self) -> float:
        return self.sidebands.share if self.sidebands else 0

    @cached_property
    def levels(self) -> dict[str, float]:
        levels = {}
        if sidebands := self.sidebands:
            levels[self._name("sidebands")] = max(sidebands.size, *(t.hidden_acceleration for t in sidebands.tones))
        if blows := self.blows:
            levels[self._name("blows")] = blows.size
        return levels

    @cached_property
    def by_sidebands(self) -> Weight:
        if not self.sidebands:
            return WEIGHTLESS
        if self.modulation < MODULATED:  # Load lifts the mesh and its sidebands alike, so growth is not enough.
            return self._weighed(SUSPECT * self.modulation / MODULATED, self.sidebands.size, WEIGHTLESS)
        pattern = SUSPECT + (1 - SUSPECT) * (self.modulation - MODULATED) / (OVERMODULATED - MODULATED)
        grown = self._grown("sidebands")
        if pattern < 1 and grown.growth and grown.growth < AS_USUAL:
            return grown
        return self._weighed(pattern, self.sidebands.size, grown)

    @cached_property
    def by_blows(self) -> Weight:
        if not self.blows:
            return WEIGHTLESS
        grown = self._grown("blows") if self.blows.share else WEIGHTLESS
        return self._weighed(self.blows.share / STRIKING, self.blows.size, grown)

    @property
    def weight(self) -> Weight:
        return heaviest(self.by_sidebands, self.by_blows)

    @property
    def size(self) -> float:
        """In m/s^2."""
        sign = self.blows if self.by_blows.is_finding else self.sidebands
        return sign.size if sign else 0

    def finding(self, rivals: list[str]) -> Finding:
        signal, weight, wheel = self.gauge.measured.signal, self.weight, self.wheel
        if self.blows and self.by_blows.is_finding:
            pattern, lines = "tooth", [Line(hz=round(t.hz, 3), ratio=round(t.ratio, 2)) for t in self.blows.tones]
        else:
            pattern, lines = "sidebands", self.gauge.lines(self.sidebands.tones if self.sidebands else [])
        return Finding(
            component=wheel.name,
            rivals=rivals,
            mode="gear",
            pattern=pattern,
            certainty=weight.certainty,
            score=weight.score,
            basis=weight.basis,
            growth=weight.growth,
            order=round(wheel.hz / self.sources.own.hz, 4),
            size=self.size / signal.unit_scale,
            unit=signal.recording.unit,
            lines=lines,
            sidebands=wheel.shaft if self.by_sidebands.is_finding else None,
            doubts=[] if self.by_sidebands.is_finding else [doubts.LOOSE_PART],
        )

    def _weighed(self, pattern: float, size: float, grown: Weight) -> Weight:
        """``pattern`` is 1 where the sign is beyond a sound gear's. With no unit and no baseline, it alone counts."""
        if not self.gauge.can_weigh:
            return Weight.of(pattern)
        return heaviest(Weight.of(min(pattern, size / LEAST_SIZE)) if self.gauge.has_unit else WEIGHTLESS, grown)

    def _grown(self, sign: str) -> Weight:
        return self.gauge.by_growth({self._name(sign): self.levels[self._name(sign)]}, is_velocity=False)

    def _name(self, sign: str) -> str:
        return f"{self.wheel.name} {sign}"
