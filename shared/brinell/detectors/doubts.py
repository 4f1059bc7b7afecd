"""What one recording may fail to tell apart, and the check that settles it."""

import math

from brinell.findings import Doubt
from brinell.measure.sources import Claim
from brinell.measure.tones import RESOLVED

_PHASE_ACROSS = "Measure along the shaft on both sides of the coupling: misalignment shakes them in opposite phase."
_CUT_THE_POWER = "switch the motor off while measuring: an electrical tone vanishes at once"
# Recordings longer than this many seconds are judged in stretches, so they resolve no more.
_LONGEST_SECONDS = 12

BENT_SHAFT = Doubt(cause="a bent shaft", check="Measure the shaft's run-out with a dial gauge.")
MISALIGNMENT = Doubt(cause="misalignment", check=_PHASE_ACROSS)
IMBALANCE = Doubt(cause="imbalance", check=_PHASE_ACROSS)
LOOSENESS = Doubt(cause="looseness", check="Tighten the feet and the housing, and measure again.")
AXIS_UNKNOWN = Doubt(
    cause="misalignment or a bent shaft, if that channel is axial", check="Give each channel's direction with `axes`."
)
ONE_WAY = Doubt(
    cause="a loose foot, a resonance or an eccentric pulley",
    check="Tighten the feet, and see whether the level follows a small change of speed smoothly, as imbalance does.",
)
BROKEN_BAR = Doubt(
    cause="the electrical fault's doing", check="Switch the motor off while measuring: imbalance fades with the speed."
)
RUB = Doubt(cause="a rub", check="Look for bright marks on the seals and the guards.")
VANES_OR_JAWS = Doubt(cause="three vanes or coupling jaws", check="Count them, and put the vanes into the description.")
LOOSE_PART = Doubt(cause="looseness", check="Look at that wheel's teeth through the inspection cover.")
CAVITATION = Doubt(
    cause="cavitation", check="Raise the suction pressure or throttle the discharge: cavitation changes at once."
)
UNKNOWN_SUPPLY = Doubt(
    cause="another part that turns at that rate", check=f"Describe the machine with its supply_hz, or {_CUT_THE_POWER}."
)


def of_a_rival(rival: Claim, hz: float) -> Doubt:
    """For a line at ``hz`` that is too near to the rival's."""
    source, longer = rival.source, _longer(rival.hz - hz)
    if source.kind == "supply":
        return Doubt(cause="an electrical fault, at twice the supply frequency", check=_or(longer, _CUT_THE_POWER))
    if source.kind == "belt":
        return Doubt(cause=f"the belt to {source.shaft}", check=_or(longer, "watch the belt under a stroboscope"))
    cause = f"the {source.kind} of {source.shaft}" if source.kind != "shaft" else f"shaft {source.shaft}"
    return Doubt(cause=cause, check=_or(longer, f"measure on the housing of {source.shaft}, and compare the levels"))


def of_the_supply(rival: Claim, hz: float) -> Doubt:
    """For twice the supply frequency, at ``hz``."""
    is_second = (rival.source.kind, rival.harmonic) == ("shaft", 2)
    cause = "misalignment, at twice the shaft speed" if is_second else f"a harmonic of the {rival.source.kind}"
    return Doubt(cause=cause, check=_or(_longer(rival.hz - hz), _CUT_THE_POWER))


def _longer(apart: float) -> str | None:
    seconds = math.ceil(RESOLVED / abs(apart) + 1) if apart else math.inf
    return f"Record for {seconds} s or more" if seconds <= _LONGEST_SECONDS else None


def _or(first: str | None, second: str) -> str:
    return f"{first}, or {second}." if first else f"{second[0].upper()}{second[1:]}."
