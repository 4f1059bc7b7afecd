"""The search for families of lines in an envelope. It knows nothing of what makes them."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from brinell.dsp.envelope import OVERSAMPLING
from brinell.measure.combs import Comb, Remainder
from brinell.measure.envelope import Envelope

MOST_FAMILIES = 5
# An expected family need not be the very strongest: one of its own sidebands may be.
NEARLY_STRONGEST = 0.7
# What is this much shallower than a family already taken may be that family's residue.
RESIDUE = 0.25
# Nothing is sought below this share of the shaft's frequency, which is slower than any cage.
SLOWEST_ORDER = 0.3
# The share by which a line is smeared: a shaft's, and any other's, which slips.
SHAFT_SMEAR, SMEAR = 0.001, 0.003
# How many sidebands on either side go with an expected family, and with any other.
SIDEBANDS, STRAY_SIDEBANDS = 6, 2
# Below this many bins, a line is lost in the leakage of the envelope's mean.
_LOWEST_FUNDAMENTAL = 4 * OVERSAMPLING


@dataclass(frozen=True)
class Expected:
    """A family to look for. Frequencies are in bins."""

    frequency: float
    tolerance: float
    """As a share of the frequency."""
    sideband: float = 0
    precedence: float = 1
    """Its strength is multiplied by this when families compete."""
    harmonics: float = math.inf
    """How many are taken out with it."""
    is_dense: bool = False
    """Its harmonics lie so close together that, where it dominates, any other would find lines among them."""


@dataclass
class Families[Key: Hashable]:
    taken: dict[Key, Comb] = field(default_factory=dict)
    """Expected families that are there, in the order of their finding."""
    passed_over: dict[Key, Comb] = field(default_factory=dict)
    """The best that is left for each of the rest, unless it lies beyond the spectra."""
    strays: list[Comb] = field(default_factory=list)
    """Significant families that nobody expected."""


def find_families[Key: Hashable](envelope: Envelope, expected: Mapping[Key, Expected]) -> Families[Key]:
    """Take the strongest family out of the spectra, again and again, so that no line is counted twice.

    This keeps one family's harmonics and sidebands, which crowd the others' frequencies, from passing for them.
    """
    found: Families[Key] = Families()
    if not envelope.spectra.bands:
        return found
    left, shaft = Remainder(envelope.spectra), envelope.shaft or 0.0
    # With nothing expected, the speed may have been drawn onto a fault's line, which must not go out unseen.
    at_first = left.strongest(SLOWEST_ORDER * shaft, left.bins / 2) if envelope.is_measured and not expected else None
    if envelope.is_measured:
        left.remove(shaft, SHAFT_SMEAR)
    found.passed_over = _candidates(left, expected, found)
    for _ in range(MOST_FAMILIES):
        strongest = left.strongest(SLOWEST_ORDER * shaft, left.bins / 2)
        strongest = strongest if strongest and strongest.is_significant else None
        if (key := _next_expected(envelope, expected, found, strongest)) is not None:
            comb, family = found.passed_over[key], expected[key]
            found.taken[key] = comb
            left.remove(comb.frequency, SMEAR, harmonics=family.harmonics, spacing=family.sideband, sidebands=SIDEBANDS)
        elif strongest:
            found.strays.append(stray := _fundamental(left, strongest))
            left.remove(stray.frequency, SMEAR, spacing=shaft, sidebands=STRAY_SIDEBANDS)
        else:
            break
        found.passed_over = _candidates(left, expected, found)
        if key is not None and family.is_dense and len(found.taken) == 1 and comb.is_clear:
            break
    if at_first and at_first.is_clear and envelope.follows_shaft(at_first.frequency):
        found.strays.append(at_first)
    return found


def _candidates[Key: Hashable](
    left: Remainder, expected: Mapping[Key, Expected], found: Families[Key]
) -> dict[Key, Comb]:
    combs = {}
    for key, family in expected.items():
        has_second_harmonic = 2 * family.frequency < left.bins
        if key not in found.taken and has_second_harmonic:
            low, high = (family.frequency * (1 + side * family.tolerance) for side in (-1, 1))
            if comb := left.strongest(low, high, family.sideband):
                combs[key] = comb
    return combs


def _next_expected[Key: Hashable](
    envelope: Envelope, expected: Mapping[Key, Expected], found: Families[Key], strongest: Comb | None
) -> Key | None:
    least_strength = NEARLY_STRONGEST * strongest.strength if strongest else 0
    least_depth = RESIDUE * max((comb.depth for comb in [*found.taken.values(), *found.strays]), default=0)

    def qualifies(key: Key, comb: Comb) -> bool:
        stands_out = comb.is_significant and comb.strength >= least_strength and comb.depth > least_depth
        return (
            stands_out
            and not envelope.follows_mains(comb.frequency)
            and not envelope.follows_shaft(comb.frequency, expected[key].frequency)
        )

    claims = {
        key: comb.strength * expected[key].precedence for key, comb in found.passed_over.items() if qualifies(key, comb)
    }
    return max(claims, key=claims.__getitem__, default=None)


def _fundamental(left: Remainder, comb: Comb) -> Comb:
    """The second or third harmonic can outgrow the first."""
    for divisor in (3, 2):
        place = comb.frequency / divisor
        lower = left.strongest(place - 0.5, place + 0.5) if place > _LOWEST_FUNDAMENTAL else None
        if lower and lower.is_significant and lower.ratios[0] > math.sqrt(comb.ratios[0]):
            return lower
    return comb
