"""What one diagnosis says is wrong at its own point, for lists that rank many points."""

from typing import NamedTuple

from brinell.diagnosis.levels import GRAVE_IMPACTS
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.signs import sentence_case, subject_of
from brinell.findings import Trouble
from brinell.modes import OTHER
from brinell.monitor.conditions import Condition
from brinell.units import GRAVITY, SCALES


class Named(NamedTuple):
    title: str
    condition: Condition
    trouble: Trouble
    is_suspect: bool = False


def troubles(found: Diagnosis) -> list[Named]:
    """Its findings but for those that another point hears better, and the concerns that none accounts for."""
    named = []
    for finding in (finding for finding in found.findings if not finding.strongest_at):
        condition = Condition.of(finding.mode, finding.component)
        title = sentence_case(subject_of(finding)) if finding.mode == OTHER else condition.title
        named.append(Named(title, condition, finding, finding.certainty == "suspect"))
    if not found.findings:  # Release 0.1.0 named faults, but made no findings.
        named += [Named((own := Condition.of(fault)).title, own, Trouble(level="plan")) for fault in found.faults]
    for concern in found.concerns_of_their_own:
        named.append(Named((condition := Condition.about(concern.about)).title, condition, concern))
    return named


def relative_size(trouble: Trouble) -> float:
    """Comparable between machines: a share of what is grave on any, or for other values of their limit."""
    if trouble.size and trouble.unit in SCALES:
        return trouble.size * SCALES[trouble.unit] / GRAVITY / GRAVE_IMPACTS
    return trouble.size / trouble.limit if trouble.size and trouble.limit else 0
