"""From a family of lines to a grade: `clear`, `suspect`, or as much as healthy machines show."""

import math
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from brinell.detectors.bearing import rhythms
from brinell.detectors.bearing.lines import DISOWNED_CEILING
from brinell.detectors.bearing.sighting import View
from brinell.detectors.gauge import Gauge
from brinell.findings import Certainty
from brinell.machine.bearing import Part
from brinell.machine.place import Place, Variant
from brinell.measure.character import Character, Crowding
from brinell.measure.combs import Comb
from brinell.measure.measurements import Measurements

# A suspect family modulates its band this deeply. Sound races reach 0.2 to 0.3; a ball's lines are weak by nature.
SUSPECT_DEPTH, SUSPECT_DEPTH_OF_A_BALL = 0.3, 0.25
# A sensor below this rate hears only the skirts of the resonances, where a fault is shallower, and so is all else.
RESONANCE_RATE, SUSPECT_DEPTH_BELOW = 4000, 0.15
# Lines that have lasted over many recordings count from this depth, if their third harmonic has the second share of
# the first's power. An average also brings out the smooth swell with which a sound bearing's elements pass,
# which stays below the third figure in depth.
SUSPECT_DEPTH_AVERAGED, THIRD_OVERTONE_AVERAGED, SWELL_DEPTH = 0.05, 0.15, 0.45
# The plain view keeps more of what healthy machines do, so its depth counts for this share, and it must be surer.
PLAIN_TRUST, PLAIN_SURE, SUSPECT_DEPTH_PLAIN = 0.55, 4.0, 0.4
# A narrow resonance that holds this many times its share of the vibration rings on between impacts: it stays shallow.
LEADING, SUSPECT_DEPTH_LEADING = 8.0, 0.1
# Neighbours of this share of a family's height make it one tree of a forest, and of the second cast doubt on it.
FOREST, THICKET = 0.6, 0.4
# Nor is it clear if it is a harmonic of a slower family whose other lines mostly reach this share of its height.
UNDERGROWTH = 0.15
# Neither doubt holds from this score up: such impacts raise a thicket of their own, as where a bearing sits loose.
OVERWHELMING = 2.5
# Impacts once a turn repeat their own noise at every order, which then looks like harmonics and sidebands.
# So beside shaft harmonics of this many times its height, a family must be the second times as significant.
OVERSHADOWED, BEYOND_DOUBT = 2.0, 6.0


class Grade(NamedTuple):
    score: float
    certainty: Certainty | None
    is_another_source: bool = False
    """Then it is not even a hint."""


@dataclass(frozen=True)
class Grader:
    measured: Measurements
    place: Place
    view: View
    variants: list[Variant]

    def grade(self, seen: Character, score: float, part: Part, spacing: float, order: float | None = None) -> Grade:
        """``score`` is by the lines' size alone. The part's sidebands are ``spacing`` orders apart, and the bearing's
        figures put it at ``order``.
        """
        comb, crowding, score = seen.comb, seen.crowding(spacing), self.trusted(score)
        if self._is_in_a_forest(seen, crowding) or rhythms.described_source(seen, self.place, order):
            return Grade(min(score, DISOWNED_CEILING) * (1 - FOREST), None, is_another_source=True)
        if (seen.shadow >= OVERSHADOWED and comb.significance < BEYOND_DOUBT) or self._may_be_no_impacts(seen):
            return Grade(min(score, DISOWNED_CEILING), None)
        score = max(score, min(self.trusted(comb.size) * self._gain(seen, part), comb.significance))
        may_be_a_drive = self._may_be_a_drive(seen)
        if score >= 1:
            is_crowded = crowding.all >= THICKET or (part != "ball" and seen.undergrowth >= UNDERGROWTH)
            is_doubtful = (is_crowded and score < OVERWHELMING) or may_be_a_drive or self._may_be_a_push(seen)
            return Grade(DISOWNED_CEILING, "suspect") if is_doubtful else Grade(score, "clear")
        stands_out = crowding.foreign < THICKET and crowding.all < FOREST
        is_suspect = stands_out and not may_be_a_drive and self._is_beyond_healthy(seen, part)
        return Grade(score, "suspect" if is_suspect else None)

    def grade_cage(self, seen: Character, score: float) -> Grade:
        """Too much else turns at a cage's rate for weak lines, or the plain view, to mean anything."""
        if self.view == "plain" or rhythms.described_source(seen, self.place):
            return Grade(0, None, is_another_source=True)
        return Grade(score, "clear" if score >= 1 else None)

    def strikes(self, seen: Character) -> bool:
        return rhythms.strikes(self.measured.kurtosis, self.trusted(seen.comb.depth))

    def trusted(self, score: float) -> float:
        return score * PLAIN_TRUST if self.view == "plain" else score

    def _gain(self, seen: Character, part: Part) -> float:
        """An outer race's defect stays put. Where the rotor shakes the machine, its sidebands are the rotor's doing."""
        return 1 if part == "outer_race" and Gauge(self.measured, self.place).is_loud() else _sideband_gain(seen)

    def _is_in_a_forest(self, seen: Character, crowding: Crowding) -> bool:
        if crowding.foreign >= FOREST or crowding.all >= 1:
            return True
        return rhythms.may_be_a_whole_order(seen) and median(seen.among_harmonics(round(seen.order), 2)) >= FOREST

    def _may_be_no_impacts(self, seen: Character) -> bool:
        """The plain view has a drive's tones beat, and an average brings out a sound bearing's swell."""
        if self.view == "plain":
            return rhythms.may_be_a_drive(seen, has_tones=True)
        is_sharp = rhythms.rings(seen) and seen.overtones[1] >= THIRD_OVERTONE_AVERAGED
        return self.view == "average" and seen.comb.depth < SWELL_DEPTH and not is_sharp and not self.strikes(seen)

    def _may_be_a_drive(self, seen: Character) -> bool:
        return rhythms.may_be_a_drive(seen, has_tones=False) and not (seen.comb.has_sidebands or self.strikes(seen))

    def _may_be_a_push(self, seen: Character) -> bool:
        if not rhythms.may_be_a_whole_order(seen):
            return False
        strikes, rings = self.strikes(seen), rhythms.rings(seen)
        if seen.envelope.is_coarse:
            return not (strikes and rings and max(seen.among_harmonics(round(seen.order), 2)) <= rhythms.BARELY_OUT)
        return not (strikes or rings)

    def _is_beyond_healthy(self, seen: Character, part: Part) -> bool:
        comb = seen.comb
        is_below_resonances = self.measured.signal.recording.sample_rate < RESONANCE_RATE
        depth = comb.depth * _sideband_gain(seen)
        if not is_sure(comb):
            return False
        if self.view == "average":
            return depth >= SUSPECT_DEPTH_AVERAGED
        if is_below_resonances:
            return depth >= SUSPECT_DEPTH_BELOW
        if self.view == "whitened":
            return depth >= (SUSPECT_DEPTH_OF_A_BALL if part == "ball" else SUSPECT_DEPTH)
        if depth >= SUSPECT_DEPTH_LEADING and self._leads_the_spectrum(seen):
            return True
        return comb.significance >= PLAIN_SURE and depth >= SUSPECT_DEPTH_PLAIN

    def _leads_the_spectrum(self, seen: Character) -> bool:
        channel, low, high = seen.comb.band
        below, above = self.measured.signal.share_below(np.array([low, high]), np.array([channel, channel]))
        return bool(above - below >= LEADING * 2 * (high - low))


def is_sure(comb: Comb) -> bool:
    """Significant with a margin, which is widest for a single segment: the best of many bands flatters it most."""
    return comb.significance >= 1 + 1 / comb.segments


def _sideband_gain(seen: Character) -> float:
    """A defect that turns through the load zone puts part of its depth into sidebands."""
    return math.sqrt(1 + seen.comb.sideband_share)
