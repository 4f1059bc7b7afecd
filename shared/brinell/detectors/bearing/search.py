"""The search of one view of the envelope for every bearing on the shaft, and for impacts that fit none of them."""

from dataclasses import dataclass

from brinell.detectors.bearing import locked
from brinell.detectors.bearing.grades import Grade, Grader
from brinell.detectors.bearing.guess import guessed
from brinell.detectors.bearing.lines import BearingLines, PartLines, PartOf, find_bearing_lines, sideband_order
from brinell.detectors.bearing.owners import owner_of, rivals_of, struck_parts
from brinell.detectors.bearing.sighting import Sighting, View
from brinell.machine.bearing import Part
from brinell.machine.place import Place
from brinell.measure.character import Character
from brinell.measure.envelope import Envelope
from brinell.measure.families import NEARLY_STRONGEST
from brinell.measure.measurements import Measurements

# A line is a sideband within this many orders of its place.
SIDEBAND_MISS = 0.025


@dataclass(frozen=True)
class Search:
    envelope: Envelope
    lines: BearingLines
    strays: list[Character]
    """Families that are no given bearing's."""
    sightings: list[Sighting]
    """The highest score first."""
    scores: dict[Part, float]
    """Of the parts of the bearings that have figures."""

    @property
    def clear(self) -> list[Sighting]:
        """One for each part of a component, though several of its variants may fit."""
        kept: dict[tuple[str, Part], Sighting] = {}
        for sighting in filter(_is_clear, self.sightings):
            kept.setdefault((sighting.component, sighting.part), sighting)
        return list(kept.values())


def search(measured: Measurements, place: Place, view: View, envelope: Envelope) -> Search:
    grader = Grader(measured, place, view, place.variants)
    lines = find_bearing_lines(envelope, grader.variants)
    strays = [Character(comb, envelope).at_its_true_rate() for comb in lines.strays]
    graded = [_graded(grader, key, found, envelope) for key, found in lines.parts.items() if found.is_own]
    own = [sighting for sighting in graded if not sighting.is_another_source and not _is_sideband(sighting, graded)]
    if envelope.shaft and envelope.spectra.bands and not any(map(_is_clear, own)):
        own += _locked(grader, envelope, strays)
    scores = _scores(grader, lines, [*own, *(sighting for sighting in graded if sighting.is_another_source)])
    if envelope.shaft and envelope.spectra.bands and not any(map(_is_clear, own)):
        own += guessed(grader, envelope, strays)
    strays += [sighting.seen for sighting in graded if sighting.is_another_source]
    return Search(envelope, lines, strays, sorted(own, key=lambda sighting: -sighting.score), scores)


def _is_clear(sighting: Sighting) -> bool:
    return sighting.certainty == "clear"


def _graded(grader: Grader, key: PartOf, found: PartLines, envelope: Envelope) -> Sighting:
    seen = Character(found.comb, envelope)
    if key.part == "cage":
        return _sighting(grader, key, seen, grader.grade_cage(seen, found.score))
    owner = owner_of(seen, grader.variants) or key
    spacing = sideband_order(owner.variant.figures, owner.part)
    return _sighting(grader, owner, seen, grader.grade(seen, found.score, owner.part, spacing, owner.order))


def _sighting(grader: Grader, key: PartOf, seen: Character, grade: Grade) -> Sighting:
    return Sighting(key.variant.component, key.part, seen, grader.view, *grade, rivals=rivals_of(key, grader.variants))


def _is_sideband(sighting: Sighting, others: list[Sighting]) -> bool:
    """With eight balls, a ball's order lies one below the inner race's."""
    races = [other.seen.order for other in others if other.part == "inner_race" and other.certainty]
    return sighting.part == "ball" and any(abs(abs(race - sighting.seen.order) - 1) < SIDEBAND_MISS for race in races)


def _locked(grader: Grader, envelope: Envelope, strays: list[Character]) -> list[Sighting]:
    """At most one: the rest are its sidebands, as it may be those of a stronger family between the orders."""
    keys = {whole: key for key in reversed(struck_parts(grader.variants)) if (whole := locked.whole_near(key.order))}
    between = [stray.comb.strength for stray in strays if not envelope.follows_shaft(stray.comb.frequency)]
    found = [
        _sighting(grader, key, seen, grade)
        for whole, key in keys.items()
        for seen, grade in locked.locked_on(grader, envelope, whole, has_sidebands=key.part == "inner_race")
        if grade.certainty and seen.comb.strength >= NEARLY_STRONGEST * max(between, default=0)
    ]
    return sorted(found, key=lambda sighting: -sighting.seen.comb.strength)[:1]


def _scores(grader: Grader, lines: BearingLines, sightings: list[Sighting]) -> dict[Part, float]:
    """A part with no family of its own scores by what was left at its order."""
    scores = dict.fromkeys((key.part for key in lines.parts), 0.0)
    left = [(key.part, grader.trusted(found.score)) for key, found in lines.parts.items() if not found.is_own]
    for part, score in [*left, *((sighting.part, sighting.score) for sighting in sightings)]:
        scores[part] = max(scores.get(part, 0), score)
    return scores
