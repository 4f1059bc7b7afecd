"""The sentences that put a decision before an operator. Nothing here changes it."""

from brinell.baseline.normal import Comparison
from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.detector import Impacts
from brinell.diagnosis.decide import Decision, Evidence
from brinell.diagnosis.schema import faults_among
from brinell.diagnosis.signs import describe, on_lines, on_mark, on_pattern
from brinell.findings import Finding
from brinell.machine.bearing import PARTS, is_derived, variants
from brinell.machine.place import Place
from brinell.measure.persistence import IMPULSIVE
from brinell.models.familiarity import IMPACTS
from brinell.modes import NO_FAULT, mode

# Of the catalogue's matches so many are spelt out, and first those of the series that motors mostly have.
_MATCHES_SHOWN, _MOTOR_SERIES = 12, ("62", "63")
_CAUSES = {
    "mains": "That is twice the mains frequency, so the cause may be electrical.",
    "unknown": "Their source cannot be told yet.",
    "cage": "That is a cage's rate: a damaged ball or cage, looseness, or a slower shaft.",
}


def explain(decision: Decision, evidence: Evidence) -> list[str]:
    """The weightiest first."""
    findings = sorted(decision.findings, key=lambda finding: finding.gravity, reverse=True)
    said = [describe(finding) for finding in findings] + _on_quirks(decision)
    guesses = [finding for finding in decision.findings if finding.basis == "order"]
    said += [sentence for guess in guesses for sentence in _on_guess(guess, evidence.place)]
    if any(finding.basis == "growth" and finding.mode in PARTS for finding in decision.findings):
        said.append("These lines are still weak, but they and the vibration level have grown beyond the baseline.")
    if decision.unexplained and all(guess.lines != decision.unexplained.lines.lines for guess in guesses):
        said.append(_on_unexplained(decision.unexplained))
    elif not decision.findings and not decision.quirks:
        said += [_on_hint(hint) for hint in evidence.detection.hints[:1]]
        said += [_on_shaft_impacts(impacts) for impacts in evidence.detection.impacts[:1]]
    if departure := on_departure(evidence.comparison):
        said.append(departure)
    if decision.state != "fault":
        said += _on_finding_nothing(decision, evidence)
    elif not any(fault in PARTS for fault in faults_among(findings)):
        said += _on_the_unchecked_bearing(evidence)
    said += [*map(on_pattern, evidence.detection.patterns), *filter(None, map(on_mark, evidence.detection.marks))]
    return said + _on_the_figures(evidence.place) + _on_the_model(decision, evidence)


def on_departure(comparison: Comparison | None) -> str | None:
    if not comparison or not comparison.departed:
        return None
    direction = "above" if comparison.change > 0 else "below"
    return f"The {comparison.where} is {abs(comparison.change):.1f} dB {direction} the baseline."


def on_change(decision: Decision, evidence: Evidence) -> str | None:
    """What has changed that no clear finding accounts for, if anything."""
    unnamed = [describe(finding) for finding in decision.findings if finding.basis in ("order", "impacts")]
    if not (decision.is_alarming or decision.has_new_impacts):
        impacts = []
    elif decision.unexplained:
        impacts = unnamed or [_on_unexplained(decision.unexplained)]
    else:
        impacts = unnamed or [f"There are strong impacts (kurtosis {evidence.kurtosis:.0f}) with no part's rhythm."]
    return " ".join(filter(None, [*impacts, on_departure(evidence.comparison)])) or None


def _on_quirks(decision: Decision) -> list[str]:
    if not decision.quirks:
        return []
    seen = ("impacts" if quirk == IMPACTS else f"signs of {mode(quirk).title}" for quirk in decision.quirks)
    return [f"There are {' and '.join(seen)}, but the machine is as it was when people confirmed it as healthy."]


def _on_guess(guess: Finding, place: Place) -> list[str]:
    if place.without_figures:
        why = "The part is named from that order and its sidebands alone; the bearing's figures would confirm it."
    else:
        why = "That fits no part of the given bearing: check the speed and the bearing, or it is a neighbour's."
    if not guess.matches:
        return [why]
    likeliest = sorted(guess.matches, key=lambda name: not name.startswith(_MOTOR_SERIES))[:_MATCHES_SHOWN]
    more = len(guess.matches) - len(likeliest)
    rest = f" and {more} more (`brinell bearings --order {guess.order:.2f}`)" * (more > 0)
    return [why, f"In the catalogue, it is the {mode(guess.mode).title} of {', '.join(likeliest)}{rest}."]


def _on_the_figures(place: Place) -> list[str]:
    written = place.designations.values()
    return [
        *(f"Only the size of {text} is known, not its orders." for text in written if not variants(text)),
        *(f"The orders of {text} are derived, not its maker's own." for text in written if is_derived(text)),
    ]


def _on_hint(hint: Finding) -> str:
    where = f" at {hint.lines[0].hz:.1f} Hz" if hint.lines else ""
    healthy = "bearings" if mode(hint.mode).is_bearing else "machines"
    return f"There are faint {mode(hint.mode).title} lines{where}; healthy {healthy} can show as much."


def _on_unexplained(impacts: Impacts) -> str:
    cause = _CAUSES.get(impacts.rhythm) or (
        f"That is {impacts.order:.2f} x the shaft speed and fits no part: "
        "check the speed and the bearing, or describe the machine's other shafts."
    )
    return f"Strong periodic impacts at {impacts.hz:.1f} Hz: {on_lines(impacts.lines)}. {cause}"


def _on_shaft_impacts(impacts: Impacts) -> str:
    return (
        f"Impacts at {impacts.hz:.1f} Hz keep step with the machine: looseness, a tooth, "
        "a blade or a piston, or a bearing line too close to a shaft harmonic to tell."
    )


def _on_the_unchecked_bearing(evidence: Evidence) -> list[str]:
    """The state rests on that check. The others are in `unchecked` alone."""
    return [unchecked.why for unchecked in evidence.detection.unchecked if unchecked.check == BEARING.name]


def _on_finding_nothing(decision: Decision, evidence: Evidence) -> list[str]:
    detection, said = evidence.detection, []
    if decision.state == "inconclusive" and evidence.kurtosis > IMPULSIVE:
        unfit = ", but no part's rate fits the impacts" * evidence.is_bearing_checked
        said.append(f"The signal is impulsive (kurtosis {evidence.kurtosis:.1f}){unfit}.")
    said += _on_the_unchecked_bearing(evidence)
    is_quiet = not (decision.findings or detection.hints or decision.unexplained or decision.quirks)
    if evidence.is_bearing_checked and is_quiet and evidence.place.without_figures:
        said.append("No impacts at a rate that a bearing could have were found in the envelope spectrum.")
    elif evidence.is_bearing_checked and is_quiet:
        said.append("No part's signature was found in the envelope spectrum.")
    if evidence.comparison and decision.state == "normal":
        said.append("The vibration matches the baseline.")
    elif evidence.comparison and decision.state == "inconclusive":
        said.append("The vibration is unchanged from the baseline, which does not show that the bearing is sound.")
    return said


def _on_the_model(decision: Decision, evidence: Evidence) -> list[str]:
    if not (opinion := evidence.opinion):
        return []
    faults = faults_among(decision.findings)
    view = f"The model says {opinion.label} ({opinion.confidence:.0%})"
    if not opinion.could_name(faults):
        return [f"The model disagrees, but it was never trained on a {mode(faults[0]).title} fault."]
    if faults and opinion.fault and opinion.fault not in faults:
        rest = ", which disagrees with the clear signature; the signature stands"
    elif not opinion.familiar:
        rest = ", but the recording is unlike anything it was trained on"
    elif opinion.fault == NO_FAULT and decision.state in ("suspect", "unfamiliar"):
        rest = ", which disagrees with the evidence above"
    elif opinion.fault == NO_FAULT and decision.state == "inconclusive" and not opinion.is_health_confirmed:
        rest = ", but no person has confirmed that the recordings of that class were healthy"
    elif faults or opinion.fault == NO_FAULT:
        rest = ""
    elif opinion.fault is None:
        rest = "; its training data did not say which fault that label stands for"
    elif any(finding.basis == "model" for finding in decision.findings):
        rest = ", but nothing has changed from the baseline, and it was never tested on another specimen"
    elif evidence.is_as_usual:
        rest = ", which disagrees with the baseline; the baseline stands"
    elif NO_FAULT not in opinion.knows:
        rest = ", but it knows no healthy class and no detector agrees, so it names no fault"
    else:
        rest = ", which is too unsure to name a fault"
    return [f"{view}{rest}."]
