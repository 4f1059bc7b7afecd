"""The rules of a bearing: where each part's lines lie, how they compete, and how they are scored by their size.

`fusion` takes these scores as features, so a change to them changes what stored bundles answer.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from brinell.machine.bearing import PARTS, Bearing, Part
from brinell.machine.place import Variant
from brinell.measure.combs import Comb
from brinell.measure.envelope import Envelope
from brinell.measure.families import Expected, find_families

# Slip and the makers' tolerances move a part's lines by up to this share,
SLIP = 0.022
# and a speed that the signal did not confirm by as much again.
SPEED_DOUBT = 0.022
# A cage or a ball wins a near tie with a race, whose lines may be just their later harmonics.
SLOW_PART_PRECEDENCE = 1.15
# Only so many of the cage's harmonics are taken out with it: the outer race's lines are among the later ones.
CAGE_HARMONICS = 6
# A damaged ball, looseness and plain wear all modulate at the cage's rate, so the cage needs more proof.
CAGE_MARGIN = 3.0
# Faults share one envelope, so the stronger makes the other look shallower than it would alone.
SECOND_FAULT_GAIN = 1.5
# That gain never lifts the second past this share of the first.
SECOND_FAULT_CEILING = 0.99
# The highest score of lines that are not a part's own. It is short of a clear signature.
DISOWNED_CEILING = 0.9


class PartOf(NamedTuple):
    variant: Variant
    part: Part

    @property
    def order(self) -> float:
        return self.variant.figures.order(self.part)


@dataclass(frozen=True)
class PartLines:
    comb: Comb
    is_own: bool
    """Otherwise it is what was left once other families had been taken: that gives a score, but names nothing."""
    ceiling: float
    """The highest score that the lines can prove."""
    score: float = 0


@dataclass(frozen=True)
class BearingLines:
    parts: dict[PartOf, PartLines]
    """Every part that the spectra reach, the highest score first."""
    strays: list[Comb]

    @property
    def scores(self) -> dict[Part, float]:
        """Of each part, in the bearing where it is highest."""
        scores: dict[Part, float] = {}
        for (_, part), lines in self.parts.items():
            scores.setdefault(part, lines.score)
        return scores


def find_bearing_lines(envelope: Envelope, variants: Iterable[Variant]) -> BearingLines:
    """All of a shaft's bearings compete in one search, so that a family goes to one of them only."""
    expected = {
        PartOf(variant, part): _expected(envelope, envelope.shaft, variant.figures, part)
        for variant in variants
        for part in PARTS
        if envelope.shaft
    }
    families = find_families(envelope, expected)
    parts = {key: PartLines(comb, True, comb.significance) for key, comb in families.taken.items()}
    for key, comb in families.passed_over.items():
        parts[key] = PartLines(comb, False, min(comb.significance, DISOWNED_CEILING))
    for (variant, part), lines in _scored(parts).items():
        # The cage carries a damaged ball round, so its lines are then the ball's.
        if part == "ball" and lines.score >= 1 and (cage := PartOf(variant, "cage")) in parts:
            parts[cage] = PartLines(parts[cage].comb, False, DISOWNED_CEILING)
    return BearingLines(_scored(parts), families.strays)


def sideband_source(part: Part) -> str | None:
    """What carries the defect through the load zone. An outer race's stays put, but an imbalance turns that zone."""
    return None if part == "cage" else "cage" if part == "ball" else "shaft"


def sideband_order(bearing: Bearing, part: Part) -> float:
    return {None: 0, "shaft": 1, "cage": bearing.ftf}[sideband_source(part)]


def tolerance(envelope: Envelope) -> float:
    """How far from its order a part's line is sought, as a share."""
    return SLIP if envelope.is_measured else SLIP + SPEED_DOUBT


def _expected(envelope: Envelope, shaft: float, bearing: Bearing, part: Part) -> Expected:
    family = Expected(
        frequency=bearing.order(part) * shaft,
        tolerance=tolerance(envelope),
        sideband=sideband_order(bearing, part) * shaft,
        precedence=SLOW_PART_PRECEDENCE if part in ("cage", "ball") else 1,
    )
    return replace(family, harmonics=CAGE_HARMONICS, is_dense=True) if part == "cage" else family


def _scored(parts: dict[PartOf, PartLines]) -> dict[PartOf, PartLines]:
    scores = {
        key: min(lines.comb.size, lines.ceiling) / (CAGE_MARGIN if key.part == "cage" else 1)
        for key, lines in parts.items()
    }
    if (top := max(scores.values(), default=0)) >= 1:
        for key, score in scores.items():
            if score < top and key.part != "cage":
                scores[key] = min(SECOND_FAULT_GAIN * score, parts[key].ceiling, SECOND_FAULT_CEILING * top)
    highest_first = sorted(parts, key=lambda key: -scores[key])
    return {
        key: PartLines(parts[key].comb, parts[key].is_own, parts[key].ceiling, scores[key]) for key in highest_first
    }
