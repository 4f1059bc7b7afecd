"""Which fault of a rotor its harmonics look like, whatever their level."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from brinell.detectors import doubts
from brinell.detectors.gauge import size_of
from brinell.findings import Doubt
from brinell.machine.place import Direction
from brinell.measure.tones import Tone

# A loose part rattles at so many of the orders from 4 up, each with this share of the strongest order.
MANY, RATTLING = 3, 0.1
# Together they reach this share of the first three orders.
LOOSE = 0.33
# It may be loose if the orders fade from the first, but most still have this share of it, and the last together.
MOST, FADING, MAYBE_LOOSE = 4, 0.05, 0.18
# Or it repeats only every second or third turn: so many such lines together reach this share of the strongest order.
FRACTIONS, FRACTIONAL = 2, 0.2
# With fewer orders than this below the sensor's filter, misalignment cannot be told from looseness.
ENOUGH_ORDERS = 6
# The second and third order together, as a share of the first: from here they are misalignment's,
MISALIGNED = 0.5
# from here they may be, and below the last they are nothing's.
MAYBE_MISALIGNED, PURE = 0.3, 0.15
# Misalignment pushes along the shaft with this share of the radial level. Imbalance does not.
AXIAL = 0.5
# A weight that goes round reaches the two radial axes a quarter turn apart, give or take so many degrees,
QUADRATURE = 50
# as far as the weaker one, with this share of the stronger, can show.
PHASE_SHOWS = 0.12


class Suspicion(NamedTuple):
    mode: str
    pattern: str
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class Harmonics:
    orders: list[Tone]
    """From the first up, as far as the sensor hears them."""
    fractions: list[Tone]
    """At half and third orders."""
    directions: list[Direction]
    """Of each channel; empty if they are not known."""

    @cached_property
    def first(self) -> float:
        return self.orders[0].velocity

    @cached_property
    def overtones(self) -> float:
        """The second and third order."""
        return size_of(self.orders[1:3])

    @cached_property
    def strongest(self) -> float:
        return max(tone.velocity for tone in self.orders)

    @property
    def is_led_by_the_second(self) -> bool:
        return len(self.orders) > 1 and self.orders[1].velocity == self.strongest

    def along(self, *directions: Direction) -> float | None:
        """The first three orders' size on the strongest of such axes; None if there is none."""
        rows = [row for row, direction in enumerate(self.directions) if direction in directions]
        return max((math.hypot(*(tone.velocities[row] for tone in self.orders[:3])) for row in rows), default=None)

    def goes_round(self) -> bool | None:
        """Whether the first order is in quadrature on the radial axes, or on the two strongest; None if unknown."""
        first = self.orders[0]
        rows = sorted(range(len(first.velocities)), key=lambda row: -first.velocities[row])
        if self.directions:
            rows = list(
                {self.directions[row]: row for row in reversed(rows) if self.directions[row] != "axial"}.values()
            )
        sizes = [first.velocities[row] for row in rows[:2]]
        if len(sizes) < 2 or min(sizes) < PHASE_SHOWS * max(sizes):
            return None
        apart = math.degrees(first.phases[rows[0]] - first.phases[rows[1]]) % 180
        return abs(apart - 90) <= QUADRATURE


def suspicions(heard: Harmonics) -> list[Suspicion]:
    """One mode, or two that cannot be told apart with the likelier first. None if there are no tones."""
    if not heard.strongest:
        return []
    fractions = [tone for tone in heard.fractions if tone.velocity >= RATTLING * heard.strongest / 2]
    if len(fractions) >= FRACTIONS and size_of(fractions) >= FRACTIONAL * heard.strongest:
        return [Suspicion("looseness", "fractions", (doubts.RUB,))]
    looseness = size_of(heard.orders[3:]) / max(size_of(heard.orders[:3]), 1e-30)
    if _count_from(heard, RATTLING) >= MANY and looseness >= LOOSE:
        return [Suspicion("looseness", "harmonics", (doubts.RUB,))]
    if max(heard.first, heard.overtones) < heard.strongest / 2:  # One high order alone is vanes', or a mesh's.
        return []
    found = _by_the_first_orders(heard)
    if heard.first == heard.strongest and _count_from(heard, FADING) >= MOST and looseness >= MAYBE_LOOSE:
        tighten = doubts.LOOSENESS.model_copy(update={"cause": found[0].mode})
        return [Suspicion("looseness", "harmonics", (tighten,)), found[0]._replace(doubts=(doubts.LOOSENESS,))]
    return found


def _count_from(heard: Harmonics, share: float) -> int:
    """Of the orders from 4 up."""
    return sum(tone.velocity >= share * heard.strongest for tone in heard.orders[3:])


def _by_the_first_orders(heard: Harmonics) -> list[Suspicion]:
    axial, radial = heard.along("axial"), heard.along("horizontal", "vertical")
    is_axial = axial is not None and axial >= AXIAL * (radial or 0)
    if heard.overtones >= MISALIGNED * heard.first:
        return [_misalignment(heard, is_axial)]
    overtones, goes_round = heard.overtones / heard.first, heard.goes_round()
    imbalance = Suspicion("imbalance", "first_order", (doubts.MISALIGNMENT,))
    misalignment = Suspicion("misalignment", "axial" if is_axial else "overtones", (doubts.IMBALANCE,))
    if is_axial and radial is None:
        return [misalignment, imbalance]
    if is_axial and axial and radial:
        is_overhung = goes_round and axial < radial and overtones < MAYBE_MISALIGNED
        return [imbalance, misalignment] if is_overhung else [misalignment._replace(doubts=(doubts.BENT_SHAFT,))]
    is_radial = axial is not None or (goes_round and min(heard.orders[0].velocities) < AXIAL * heard.first)
    if overtones >= MAYBE_MISALIGNED and not (is_radial and goes_round):
        return [imbalance, misalignment] if is_radial else [misalignment, imbalance]
    if is_radial:
        return [imbalance._replace(doubts=(doubts.ONE_WAY,) if goes_round is False else ())]
    may_be_axial = not heard.directions and len(heard.orders[0].velocities) > 1
    if may_be_axial and overtones >= PURE:
        return [misalignment, imbalance]
    return [imbalance._replace(doubts=(doubts.AXIS_UNKNOWN,) if not heard.directions else ())]


def _misalignment(heard: Harmonics, is_axial: bool) -> Suspicion:
    is_third_alone = len(heard.orders) > 2 and heard.orders[2].velocity > 2 * size_of(heard.orders[:2])
    possible = (
        (doubts.VANES_OR_JAWS, is_third_alone),
        (doubts.LOOSENESS, len(heard.orders) < ENOUGH_ORDERS),
        (doubts.BENT_SHAFT, is_axial and heard.first == heard.strongest),
    )
    return Suspicion("misalignment", "axial" if is_axial else "overtones", tuple(d for d, may in possible if may))
