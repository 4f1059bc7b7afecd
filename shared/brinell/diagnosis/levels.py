"""How urgent a finding is, as far as one recording and the baseline tell. `monitor.history` adds its growth."""

import math

from brinell.detectors.gauge import DOUBTED
from brinell.diagnosis.concerns import GRAVE_RISE, VIOLENT_WEIGHT, is_hot
from brinell.diagnosis.held import Held
from brinell.findings import Concern, Finding, Level, is_above, one_up
from brinell.machine.place import Place
from brinell.modes import mode
from brinell.units import GRAVITY, SCALES, VELOCITY

# In g. Impacts this hard are grave on any machine.
GRAVE_IMPACTS = 1.0
# From this stage on, a bearing's fault shakes the whole machine.
LATE_STAGE = 3
PAST_THE_LIMIT = "Its size is past the limit."
# Suspects of these kinds are the very impacts that a change is about.
_UNNAMED = ("order", "impacts")


def rated(findings: list[Finding], concerns: list[Concern], held: Held | None, place: Place) -> list[Finding]:
    """Gravest first."""
    found = [_rated(finding, _its_own(finding, findings, concerns), held, place) for finding in findings]
    return sorted(found, key=lambda finding: finding.gravity, reverse=True)


def _its_own(finding: Finding, findings: list[Finding], concerns: list[Concern]) -> list[Concern]:
    """A slight damage is not urgent because imbalance shakes the machine, nor the other way round."""
    clear = [mode(other.mode) for other in findings if other.certainty == "clear"]
    is_shaken = any(other.is_velocity for other in clear)
    is_struck = any(not other.is_velocity for other in clear) or any(concern.has_impacts for concern in concerns)
    if mode(finding.mode).is_velocity:
        return [own for own in concerns if not (is_struck and own.about in ("change", "acceleration"))]
    return [own for own in concerns if not (is_shaken and own.about in ("change", "velocity")) or own.has_impacts]


def _rated(finding: Finding, concerns: list[Concern], held: Held | None, place: Place) -> Finding:
    finding = finding.model_copy(update={"limit": _limit(finding, held, place), "score": round(finding.score, 3)})
    change = next((concern for concern in concerns if concern.about == "change"), None)
    level: Level
    if finding.certainty == "clear":
        grounds = _grounds_to_act(finding, concerns)
        level = "act" if grounds else "plan"
    elif change and finding.basis in _UNNAMED:
        level, grounds = change.level, change.grounds
    elif _is_too_loud_to_wait(finding, place):
        level, grounds = "plan", "Whichever it is, its size is past the limit."
    else:
        level, grounds = "watch", None
    if is_hot(concerns) and is_above("act", level):
        level, grounds = one_up(level), "The housing is hot as well."
    is_sudden = finding.certainty == "clear" and change and change.weight > 1
    return finding.model_copy(update={"level": level, "grounds": grounds, "weight": VIOLENT_WEIGHT if is_sudden else 1})


def _is_too_loud_to_wait(finding: Finding, place: Place) -> bool:
    """For the likelier of two modes, where no limit of the velocity raises an alarm of its own."""
    is_past = finding.unit == VELOCITY and (finding.size or 0) >= (finding.limit or math.inf)
    return is_past and finding.score >= DOUBTED and not place.velocity_limits


def _limit(finding: Finding, held: Held | None, place: Place) -> float | None:
    """The size at which it is `act`, in its own unit."""
    if finding.size is None or finding.unit == VELOCITY:
        return finding.limit
    in_g, limits = GRAVITY / SCALES[finding.unit] if finding.unit else None, []
    if in_g and (own := place.nameplate.acceleration_limits):
        return own[1] * in_g
    if in_g:
        limits.append(GRAVE_IMPACTS * in_g)
    if held and held.comparison:
        limits.append(
            GRAVE_RISE * max(rms / held.strengths[row].scale for row, rms in held.comparison.references.items())
        )
    return min(limits, default=None)


def _grounds_to_act(finding: Finding, concerns: list[Concern]) -> str | None:
    if grave := next((c for c in concerns if c.level == "act" and c.about != "temperature"), None):
        return grave.grounds
    if finding.size and finding.limit and finding.size >= finding.limit:
        return PAST_THE_LIMIT
    if (finding.stage or 0) >= LATE_STAGE:
        return "Its line shows in the plain spectrum, which is a late stage."
    return None
