"""What one detector finds can be another's fault, seen from the side."""

import math
from dataclasses import replace

from brinell.detectors import doubts
from brinell.detectors.bearing.guess import LOWEST_ORDER
from brinell.detectors.detector import Detection
from brinell.detectors.gauge import DOUBTED, OUTSHONE, RUNNER_UP
from brinell.findings import Finding
from brinell.machine.bearing import PARTS

# These can modulate an envelope, once in a turn or more rarely.
PULSING_MODES = ("looseness", "gear", "belt")
# A bearing's line is a harmonic of such blows within this share.
HARMONIC_MISS = 0.004
# Pole-pass sidebands of this share of the motor's own tone make that tone a broken bar's, and no imbalance.
BEATING = 0.3
# A hum of this share of it casts doubt on that.
HUMMING = 0.5
# A shaft's tone that is in doubt is a faulty belt's within this share of the belt's rate from one of its lines.
BESIDE_A_BELT = 0.25
# A loose part has tones up to about this order.
LOOSE_ORDERS = 15


def reconciled(detection: Detection, shaft_hz: float) -> Detection:
    """Without the findings and the impacts that another finding accounts for."""
    findings = detection.findings
    if not findings:
        return detection
    kept = [found for found in findings if not any(_accounts_for(other, found, shaft_hz) for other in findings)]
    kept, impacts = [_beside_a_hum(found, kept) for found in kept], detection.impacts
    if any(found.mode in PULSING_MODES for found in kept):
        impacts = [own for own in impacts if own.rhythm == "shaft" or (own.order or math.inf) >= LOWEST_ORDER]
    if any(own.rhythm != "shaft" for own in impacts):
        kept = [found for found in kept if found.mode != "lubrication"]
    dropped = {found.mode for found in findings} - {found.mode for found in kept}
    scores = {name: OUTSHONE * min(own, DOUBTED) if name in dropped else own for name, own in detection.scores.items()}
    scores |= {found.mode: found.score for found in kept if doubts.BROKEN_BAR in found.doubts}
    return replace(detection, findings=kept, impacts=impacts, scores=scores)


def strikes(finding: Finding) -> bool:
    """Whether it makes a signal impulsive, though it is no bearing's."""
    return finding.mode == "looseness" or finding.pattern == "tooth"


def _beside_a_hum(found: Finding, findings: list[Finding]) -> Finding:
    """A motor with an electrical fault shakes at its own speed too."""
    hum = next((own for own in findings if own.mode == "electrical" and own.component == found.component), None)
    if found.mode != "imbalance" or not hum or (hum.size or hum.score) < HUMMING * (found.size or found.score):
        return found
    score = RUNNER_UP * min(found.score, hum.score, DOUBTED)
    return found.model_copy(update={"certainty": "suspect", "score": score, "doubts": [doubts.BROKEN_BAR]})


def _accounts_for(cause: Finding, found: Finding, shaft_hz: float) -> bool:
    if found.mode == "lubrication":  # Impacts raise a floor too.
        return cause.mode in PARTS or cause.pattern == "tooth"
    if found.pattern == "tooth" and cause.mode == "looseness":  # A loose part strikes once a turn.
        return _is_same(found.order, cause.order) and (cause.certainty == "clear" or not found.sidebands)
    if cause.certainty != "clear" or cause is found:
        return False
    if found.mode in PARTS:
        return cause.mode in PULSING_MODES and _are_its_blows(cause, found, shaft_hz)
    if found.pattern == "tooth":  # An inner race's defect passes through the load zone once a turn.
        return cause.mode == "inner_race" and not found.sidebands and _is_same(found.order, 1)
    if found.mode == "imbalance" and cause.pattern == "pole_pass" and cause.component == found.component:
        return (cause.size or 0) >= BEATING * (found.size or 0)
    return _are_its_tones(cause, found, shaft_hz)


def _are_its_blows(cause: Finding, damage: Finding, shaft_hz: float) -> bool:
    """A bearing's clear lines yield only to those of a tooth on another shaft: a race can lock onto its own."""
    if not damage.lines:
        return strikes(cause)
    is_a_harmonic = bool(cause.order) and _is_whole(damage.lines[0].hz / ((cause.order or 1) * shaft_hz))
    is_another_shafts = cause.pattern == "tooth" and not _is_whole(cause.order or 1)
    return is_a_harmonic and (damage.certainty == "suspect" or is_another_shafts)


def _are_its_tones(cause: Finding, found: Finding, shaft_hz: float) -> bool:
    """Whether the strongest tone of what was ``found`` is one that a larger fault makes."""
    if not found.lines or not cause.lines or cause.mode == "gear":
        return False
    hz = max(found.lines, key=lambda line: line.velocity or line.ratio).hz
    if cause.mode in PARTS:  # In a late stage, its line shows in the plain spectrum.
        return found.certainty == "suspect" and _is_whole(hz / cause.lines[0].hz)
    is_larger = found.mode == "gear" or _strength(cause) > _strength(found)
    if cause.mode == "looseness" and cause.order and is_larger:
        order = hz / (cause.order * shaft_hz)
        return order <= LOOSE_ORDERS and any(_is_whole(parts * order) for parts in (2, 3))
    if cause.mode == "belt" and cause.order and found.certainty == "suspect" and found.doubts:
        return abs(math.remainder(hz / (cause.order * shaft_hz), 1)) < BESIDE_A_BELT
    return is_larger and any(_is_same(hz, line.hz) for line in cause.lines)


def _is_same(rate: float | None, other: float | None) -> bool:
    return bool(rate and other and math.isclose(rate, other, rel_tol=HARMONIC_MISS))


def _strength(found: Finding) -> tuple[bool, float]:
    return found.certainty == "clear", found.size or found.score


def _is_whole(multiple: float) -> bool:
    return abs(multiple - round(multiple)) < HARMONIC_MISS * multiple
