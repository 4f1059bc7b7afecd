"""The likely part, where no bearing's figures explain a family: from its order and its sidebands."""

from collections.abc import Iterator

from brinell.detectors.bearing.grades import Grade, Grader
from brinell.detectors.bearing.lines import DISOWNED_CEILING
from brinell.detectors.bearing.locked import SYMMETRIC, locked_on
from brinell.detectors.bearing.rhythms import FASTEST_CAGE, SLOWEST_CAGE, may_be_a_drive, may_be_the_mains, rings
from brinell.detectors.bearing.sighting import Sighting
from brinell.machine.bearing import Part
from brinell.machine.place import OWN_BEARING
from brinell.measure.character import Character
from brinell.measure.envelope import Envelope
from brinell.measure.families import NEARLY_STRONGEST

# A family between these orders, and on no shaft harmonic, is a bearing's.
LOWEST_ORDER, HIGHEST_ORDER = 2.4, 20.0
# Bearings have seven elements or more, which pass the inner race at least this often in a turn.
LOWEST_INNER_RACE = 4.2
# Where a race is sought on a whole order: the usual seven to twelve balls put one near each of these.
WHOLE_ORDERS = (3, 4, 5, 7)
# A line is another's harmonic within this share.
HARMONIC_MISS = 0.01
# Sidebands count from this share of the family's height.
SHAFT_SIDEBANDS, CAGE_SIDEBANDS = 0.035, 0.1


def likely_part(seen: Character) -> Part:
    """The shaft carries an inner race's defect through the load zone, and the cage a ball's. An outer race's stays."""
    by_shaft = max(seen.sidebands(1, 1), seen.sidebands(2, 2))  # A load zone on both sides makes the second.
    by_cage = seen.sidebands(SLOWEST_CAGE, FASTEST_CAGE)
    if by_cage >= max(CAGE_SIDEBANDS, by_shaft):
        return "ball"
    return "inner_race" if seen.order >= LOWEST_INNER_RACE and by_shaft >= SHAFT_SIDEBANDS else "outer_race"


def guessed(grader: Grader, envelope: Envelope, strays: list[Character]) -> list[Sighting]:
    """At most one. Beside bearings that all have figures, only impacts that are clear in themselves count."""
    unknown = grader.place.without_figures
    enough = ("suspect", "clear") if unknown else ("clear",)
    found = [(seen, grade) for seen, grade in _graded(grader, envelope, strays) if grade.certainty in enough]
    if not found:
        return []
    strongest = max((seen for seen, _ in found), key=lambda seen: seen.comb.strength)
    seen, grade = min((item for item in found if _may_be_the_first(item[0], strongest)), key=lambda item: item[0].order)
    component = unknown[0] if len(unknown) == 1 else OWN_BEARING
    score, is_strong = min(grade.score, DISOWNED_CEILING), grade.certainty == "clear"
    return [
        Sighting(component, likely_part(seen), seen, grader.view, score, "suspect", is_guess=True, is_strong=is_strong)
    ]


def _may_be_the_first(seen: Character, strongest: Character) -> bool:
    """Sharp impacts have harmonics that are all alike, so a later one may be the strongest by chance."""
    multiple = strongest.order / seen.order
    is_harmonic = abs(multiple - round(multiple)) < HARMONIC_MISS * multiple
    return is_harmonic and seen.comb.strength >= NEARLY_STRONGEST * strongest.comb.strength


def _graded(grader: Grader, envelope: Envelope, strays: list[Character]) -> Iterator[tuple[Character, Grade]]:
    for seen in strays:
        if not LOWEST_ORDER <= seen.order <= HIGHEST_ORDER or _may_be_electrical(grader, seen):
            continue
        part = likely_part(seen)
        grade = grader.grade(seen, seen.comb.score, part, (SLOWEST_CAGE + FASTEST_CAGE) / 2 if part == "ball" else 1)
        if not envelope.follows_shaft(seen.comb.frequency):
            yield seen, grade
        elif on_whole_order := list(locked_on(grader, envelope, round(seen.order), has_sidebands=True)):
            yield from on_whole_order
        elif grade.certainty and not envelope.is_measured and _strikes_faintly(grader, seen):
            yield seen, Grade(grade.score, "suspect")  # With the speed in doubt, it may as well lie beside the order.
    for whole in WHOLE_ORDERS if envelope.is_measured else ():  # Their lines have gone out with the shaft's.
        yield from locked_on(grader, envelope, whole, has_sidebands=True)


def _strikes_faintly(grader: Grader, seen: Character) -> bool:
    """Never in an average, which brings out whatever turns with the shaft."""
    return grader.view != "average" and rings(seen) and grader.measured.decay(seen) >= SYMMETRIC


def _may_be_electrical(grader: Grader, seen: Character) -> bool:
    is_near = may_be_a_drive(seen, has_tones=grader.view == "plain") or may_be_the_mains(seen)
    return seen.envelope.follows_mains(seen.comb.frequency) or (is_near and not grader.strikes(seen))
