"""Whose line it is, where a shaft has several bearings, or a bearing several variants."""

from itertools import product

from brinell.detectors.bearing.guess import likely_part
from brinell.detectors.bearing.lines import PartOf, tolerance
from brinell.machine.bearing import STRUCK_PARTS
from brinell.machine.place import Variant
from brinell.measure.character import Character

# Slip hides which of two bearings a line belongs to, if their orders are within this share of each other.
ALIKE = 0.012


def struck_parts(variants: list[Variant]) -> list[PartOf]:
    return [PartOf(variant, part) for variant, part in product(variants, STRUCK_PARTS)]


def owner_of(seen: Character, variants: list[Variant]) -> PartOf | None:
    """Of the parts within reach of the line, the sidebands choose the kind, and the nearest has it."""
    near = [key for key in struck_parts(variants) if abs(seen.order / key.order - 1) <= tolerance(seen.envelope)]
    if len({key.part for key in near}) > 1:
        likely = likely_part(seen)
        near = [key for key in near if key.part == likely] or near
    if not near:
        return None
    nearest = min(near, key=lambda key: abs(seen.order / key.order - 1))
    # Of bearings that are alike the first always speaks, so that slip does not move an alarm to and fro.
    return next(key for key in near if _are_alike(key, nearest))


def rivals_of(owner: PartOf, variants: list[Variant]) -> tuple[str, ...]:
    alike = [variant.component for variant in variants if _are_alike(PartOf(variant, owner.part), owner)]
    return tuple(dict.fromkeys(name for name in alike if name != owner.variant.component))


def _are_alike(key: PartOf, other: PartOf) -> bool:
    return key.part == other.part and abs(key.order / other.order - 1) <= ALIKE
