"""Impacts on a whole order. A damaged race locks onto one that is near its own, as eight balls' 3.05 is to 3.

A loose part strikes once a turn, so all its harmonics are alike. Jaws and vanes push, so they have few harmonics,
and do not ring out.
"""

from collections.abc import Iterator
from statistics import fmean

from brinell.detectors.bearing import rhythms
from brinell.detectors.bearing.grades import Grade, Grader, is_sure
from brinell.detectors.bearing.lines import DISOWNED_CEILING
from brinell.measure.character import STANDING_OUT, Character
from brinell.measure.combs import Remainder, has_a_line
from brinell.measure.envelope import Envelope
from brinell.measure.shaft import NAMEPLATE_ERROR

# A part can lock onto a whole order that is within this share of its own, and its line then lies within the second.
REACH, SPREAD = 0.03, 0.008
# A family that does not strike is still suspect if its third harmonic has this much of its power.
SHARP = 0.25
# Pulses that go as they came have a `decay` below the first figure. Impacts that ring out reach the second.
SYMMETRIC, RINGING_OUT = 0.1, 0.8


def whole_near(order: float) -> int | None:
    return whole if (whole := round(order)) > 1 and abs(whole / order - 1) <= REACH else None


def locked_on(
    grader: Grader, envelope: Envelope, whole: int, *, has_sidebands: bool
) -> Iterator[tuple[Character, Grade]]:
    """Nothing, or the family at that order. One that ``has_sidebands`` is not held against its nearest neighbours."""
    if grader.view == "plain":  # Its tones beat at whole orders.
        return
    line, spread = whole * (envelope.shaft or 0), SPREAD if envelope.is_measured else NAMEPLATE_ERROR
    reach = line * (1 - spread), line * (1 + spread)
    comb = Remainder(envelope.spectra).strongest(*reach) if has_a_line(envelope.spectra, *reach) else None
    if not comb or not is_sure(comb) or not comb.is_clear:
        return
    seen = Character(comb, envelope)
    crowding = seen.among_harmonics(whole, nearest=2 if has_sidebands else 1)
    if fmean(crowding) > rhythms.BARELY_OUT or not rhythms.rings(seen) or envelope.follows_mains(comb.frequency):
        return
    grade = grader.grade(seen, comb.score, "inner_race" if has_sidebands else "outer_race", spacing=1)
    is_struck, decay = grader.strikes(seen), grader.measured.decay(seen)
    if is_struck and max(crowding) <= STANDING_OUT and decay >= RINGING_OUT:
        yield seen, grade
    elif grade.certainty == "clear" and (is_struck or seen.overtones[1] >= SHARP) and decay >= SYMMETRIC:
        yield seen, Grade(DISOWNED_CEILING, "suspect")
