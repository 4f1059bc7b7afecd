"""What a detector is, and what it answers with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from brinell.findings import Finding, Lines, Mark, Unchecked
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements

# What impacts keep step with. With `unknown` there was no speed to hold them against; with `nothing` there was.
Rhythm = Literal["shaft", "mains", "cage", "nothing", "unknown"]


@dataclass(frozen=True)
class Impacts:
    """Strong and periodic, but no mode's."""

    lines: Lines
    rhythm: Rhythm
    order: float | None

    @property
    def hz(self) -> float:
        return self.lines.lines[0].hz


@dataclass
class Detection:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    """For each mode that was tested, found or not. They are trended."""
    hints: list[Finding] = field(default_factory=list)
    """As much as healthy machines can show, strongest first. They count only if the baseline or a model backs them."""
    shares: dict[str, float] = field(default_factory=dict)
    """For each mode that was tested, the root of the share of the vibration that it makes. Baselines learn them."""
    impacts: list[Impacts] = field(default_factory=list)
    """Strongest first."""
    levels: dict[str, float] = field(default_factory=dict)
    """Above 0, under any names. A baseline learns them, and gives them back as `Measurements.usual`."""
    patterns: list[Finding] = field(default_factory=list)
    """Signs whose level cannot be judged, for want of a unit and a baseline. They are remarks, and no more."""
    marks: list[Mark] = field(default_factory=list)
    is_average_outdated: bool = False
    """The point's average holds lines that have gone, or this recording's would linger in it."""


@dataclass(frozen=True)
class Detector:
    name: str
    modes: tuple[str, ...]
    detect: Callable[[Measurements, Place], Detection]
    """A pure function."""

    def could_not_check(self, why: str) -> Unchecked:
        return Unchecked(check=self.name, why=why, modes=list(self.modes))

    def declines(self, why: str, levels: dict[str, float] | None = None) -> Detection:
        """Its whole answer where it cannot check. A baseline may still learn its ``levels``."""
        return Detection(unchecked=[self.could_not_check(why)], levels=levels or {})

    def has_checked(self, unchecked: list[Unchecked]) -> bool:
        return all(item.check != self.name for item in unchecked)


def join(detections: Iterable[Detection]) -> Detection:
    joined = Detection()
    for detection in detections:
        joined.findings.extend(detection.findings)
        joined.unchecked.extend(detection.unchecked)
        for name, score in detection.scores.items():
            joined.scores[name] = max(joined.scores.get(name, 0), score)
        joined.hints.extend(detection.hints)
        joined.shares.update(detection.shares)
        joined.impacts.extend(detection.impacts)
        joined.levels.update(detection.levels)
        joined.patterns.extend(detection.patterns)
        joined.marks.extend(detection.marks)
        joined.is_average_outdated |= detection.is_average_outdated
    return joined
