"""Lines that may be a part's, with how sure that is."""

from dataclasses import dataclass
from typing import Literal

from brinell.findings import Certainty
from brinell.machine.bearing import Part
from brinell.measure.character import Character

# Which envelope spectra: this recording's whitened or plain ones, or the point's average.
View = Literal["whitened", "plain", "average"]


@dataclass(frozen=True, eq=False)
class Sighting:
    component: str
    part: Part
    seen: Character
    view: View
    score: float
    certainty: Certainty | None
    """None for as much as healthy machines show."""
    is_another_source: bool = False
    is_guess: bool = False
    """No bearing's figures put the part at that order."""
    is_strong: bool = False
    """A guess whose lines would be clear, had they a bearing."""
    is_in_bouts: bool = False
    """Its lines are smeared, and count because irregular impacts go with them."""
    rivals: tuple[str, ...] = ()
    """Other components that the lines fit as well."""
