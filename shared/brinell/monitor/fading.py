"""The last stage of a bearing's fault: its lines sink into a floor that has risen. That is no recovery."""

from brinell.detectors.bearing.detect import BEARING
from brinell.diagnosis.concerns import VIOLENT_WEIGHT
from brinell.diagnosis.schema import Diagnosis
from brinell.findings import Finding
from brinell.monitor.conditions import Condition
from brinell.monitor.track import Peak, scale_of

# Lines have faded below this share of their highest size.
FADED = 0.5
# Lines that made this share of the RMS cannot go while the second share of that RMS stays, unless the floor has risen.
STRONG_LINES, STILL_LOUD = 0.5, 0.9
# Weaker ones are drowned if the RMS is this many times what it was.
DROWNED = 3.0
# Two recordings' RMS can be compared if their speeds are within this share.
SAME_SPEED = 0.1


def faded(condition: Condition, peak: Peak | None, found: Diagnosis) -> Finding | None:
    """The finding that stands in for a ``condition`` that has lasted, if its lines have faded."""
    if not condition.is_damage or not condition.fault or found.is_damaged:
        return None
    change = found.concern("change")
    # Where another fault shakes the machine, that may be all that is loud.
    is_loud = not found.is_shaken and ((change and change.level == "act") or (peak and _has_sunk(peak, found)))
    if not is_loud and not is_hissing(found):
        return None
    return Finding(
        component=condition.component or "",
        mode=condition.fault,
        certainty="clear",
        level="act",
        grounds="Its lines have faded into a rising floor.",
        unit=found.unit,
        score=found.scores.get(condition.fault, 0),
        basis="floor",
        stage=4,
        weight=VIOLENT_WEIGHT if change and change.weight > 1 else 1,
    )


def is_hissing(found: Diagnosis) -> bool:
    return any(finding.mode == "lubrication" for finding in found.findings)


def _has_sunk(peak: Peak, found: Diagnosis) -> bool:
    scale, baseline = scale_of(found.unit), found.baseline
    # They may only have lost their name, as when someone has changed the point's bearing.
    are_still_there = found.impact_hz or any((other.size or 0) * scale >= FADED * peak.size for other in found.findings)
    is_other_speed = peak.rpm and found.rpm and abs(found.rpm / peak.rpm - 1) > SAME_SPEED
    is_ordinary = baseline and baseline.change is not None and not (baseline.departed and baseline.change > 0)
    if are_still_there or is_other_speed or is_ordinary or not BEARING.has_checked(found.unchecked):
        return False
    share = STILL_LOUD if peak.size >= STRONG_LINES * peak.rms else DROWNED
    return (found.worst("rms") or 0) * scale >= share * peak.rms
