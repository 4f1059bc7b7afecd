"""What the views of the envelope say together: this recording's whitened and plain ones, and the point's average."""

from dataclasses import dataclass

from brinell.detectors.bearing import rhythms
from brinell.detectors.bearing.grades import OVERSHADOWED, THICKET
from brinell.detectors.bearing.irregular import Irregular, irregular_impacts
from brinell.detectors.bearing.search import Search, search
from brinell.detectors.bearing.sighting import Sighting
from brinell.machine.place import Place
from brinell.measure.character import Character
from brinell.measure.combs import has_a_line
from brinell.measure.measurements import Measurements

# An average's lines are a thing of the past if this recording shows less than this share of their height.
STILL_THERE = 0.3
# Bouts that recur make weak families of their own. From this significance on, a family is the impacts' true rhythm.
PERIODIC = 2.0
# The least score of a ball's lines that irregular impacts make clear, and the share of their score that it gains.
HUMP, BOUTS_SHARE = 0.75, 0.5


@dataclass(frozen=True)
class Views:
    whitened: Search
    others: list[Search]
    named: list[Sighting]
    """Clear ones, or else one suspect: weak lines beside a stronger family prove little."""
    irregular: Irregular | None = None
    """Measured only where no family accounts for the impacts."""
    is_average_outdated: bool = True

    @property
    def searches(self) -> list[Search]:
        return [self.whitened, *self.others]

    @property
    def main(self) -> Search:
        """The whitened one; but the average, if there is one, for a recording that is too short by itself."""
        return self.whitened if self.whitened.envelope.spectra.bands else self.searches[-1]


def look(measured: Measurements, place: Place) -> Views:
    """The other views are taken only if the whitened one shows nothing clear."""
    whitened = search(measured, place, "whitened", measured.envelope)
    if whitened.clear:
        return Views(whitened, [], whitened.clear)
    plain = measured.plain_envelope
    others = [search(measured, place, "plain", plain)] if plain and has_a_line(plain.spectra) else []
    lasting = search(measured, place, "average", averaged) if (averaged := measured.averaged_envelope) else None
    is_outdated = bool(lasting and any(_has_gone(sighting, measured) for sighting in lasting.sightings))
    others += [lasting] if lasting and not is_outdated else []
    irregular = _irregular(measured, whitened)
    ball = _ball_behind(irregular, whitened, measured) if irregular and irregular.is_suspect else None
    return Views(whitened, others, [ball] if ball else _named([whitened, *others]), irregular, is_outdated)


def _named(searches: list[Search]) -> list[Sighting]:
    if clear := next((found.clear for found in searches if found.clear), None):
        return clear
    suspects = [sighting for found in searches for sighting in found.sightings if sighting.certainty]
    return sorted(suspects, key=lambda sighting: -sighting.score)[:1]


def _has_gone(sighting: Sighting, measured: Measurements) -> bool:
    if not sighting.certainty or not measured.latest or not measured.rpm:
        return False
    return sighting.seen.share_in(measured.latest.envelope(measured.rpm)) < STILL_THERE


def _irregular(measured: Measurements, whitened: Search) -> Irregular | None:
    """A cage's lines do not account for impacts: it carries the ball round."""
    envelope = measured.envelope
    periodic = (comb for comb in whitened.lines.strays if comb.is_clear and comb.significance >= PERIODIC)
    if not envelope.rpm or not all(rhythms.may_be_a_cage(comb, envelope) for comb in periodic):
        return None
    return irregular_impacts(measured, envelope.rpm)


def _ball_behind(irregular: Irregular, whitened: Search, measured: Measurements) -> Sighting | None:
    """Bouts of impacts smear a ball's line into a hump, which is no family. Together the two are a clear signature."""
    for (variant, part), lines in whitened.lines.parts.items():
        seen = Character(lines.comb, measured.envelope)
        is_plain_to_see = lines.comb.is_significant and lines.score >= HUMP and seen.shadow < OVERSHADOWED
        if part == "ball" and is_plain_to_see and seen.beyond_sidebands(variant.figures.ftf) < THICKET:
            score = max(lines.score + BOUTS_SHARE * irregular.score, 1)
            return Sighting(variant.component, part, seen, "whitened", score, "clear", is_in_bouts=True)
    return None
