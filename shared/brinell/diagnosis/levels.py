"""How urgent a finding is, as far as one recording and the baseline tell. `monitor.history` adds its growth."""

from brinell.diagnosis.concerns import GRAVE_RISE, VIOLENT_WEIGHT, is_hot
from brinell.diagnosis.held import Held
from brinell.findings import Concern, Finding, Level, is_above, one_up
from brinell.machine.place import Place
from brinell.units import GRAVITY, SCALES

# In g. Impacts this hard are grave on any machine.
GRAVE_IMPACTS = 1.0
# From this stage on, a bearing's fault shakes the whole machine.
LATE_STAGE = 3
PAST_THE_LIMIT = "Its size is past the limit."
# Suspects of these kinds are the very impacts that a change is about.
_UNNAMED = ("order", "impacts")


def rated(finding: Finding, concerns: list[Concern], held: Held | None, place: Place) -> Finding:
    finding = finding.model_copy(update={"limit": _limit(finding, held, place), "score": round(finding.score, 3)})
    change = next((concern for concern in concerns if concern.about == "change"), None)
    level: Level
    if finding.certainty == "clear":
        grounds = _grounds_to_act(finding, concerns)
        level = "act" if grounds else "plan"
    elif change and finding.basis in _UNNAMED:
        level, grounds = change.level, change.grounds
    else:
        level, grounds = "watch", None
    if is_hot(concerns) and is_above("act", level):
        level, grounds = one_up(level), "The housing is hot as well."
    is_sudden = finding.certainty == "clear" and change and change.weight > 1
    return finding.model_copy(update={"level": level, "grounds": grounds, "weight": VIOLENT_WEIGHT if is_sudden else 1})


def _limit(finding: Finding, held: Held | None, place: Place) -> float | None:
    """The size at which it is `act`, in its own unit."""
    if finding.size is None:
        return None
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
