"""The one rule that joins the envelope, the baseline and a model. `docs/diagnosis.md` states it for users."""

from dataclasses import dataclass

from brinell.diagnosis import reasons
from brinell.diagnosis.evidence import Evidence
from brinell.diagnosis.schema import State
from brinell.machine.bearing import Part
from brinell.measure.combs import SHALLOW, Comb
from brinell.measure.families import Findings
from brinell.models.runtime import Opinion

CONFIDENT = 0.8
IMPULSIVE = 8.0  # Kurtosis.


@dataclass(frozen=True)
class Ruling:
    state: State
    faults: list[Part]
    reasons: list[str]
    impact_hz: float | None
    learnable: bool
    """Nothing suggests damage, so a baseline may learn from the recording."""


def rule(evidence: Evidence, channels: tuple[str, ...]) -> Ruling:
    findings, comparison, opinion = evidence.findings, evidence.comparison, evidence.opinion
    scores = findings.scores
    faint: list[Part] = [
        part
        for part in scores
        if part != "cage" and findings.parts[part].significance >= 1 and findings.parts[part].depth >= SHALLOW
    ]
    said = []
    if clear := [part for part, score in scores.items() if score >= 1]:
        faults = clear
    elif comparison and comparison.risen and (grown := [part for part in faint if part in comparison.grown]):
        faults = grown[:1]
        said.append("These lines are still weak, but they and the vibration level have grown beyond the baseline.")
    else:
        faults = _named_by_model(evidence, faint)
    said[:0] = [reasons.signature(findings, part, channels) for part in faults if part in clear + faint]

    impact = None if faults else _unexplained_impact(findings)
    if impact:
        said.append(reasons.unexplained(findings, impact, channels))
    elif not faults:
        said += [reasons.faint(findings, part) for part in faint[:1]]
        said += [reasons.shaft_impacts(findings, comb) for comb in findings.others if comb.score >= 1][:1]
    if comparison and comparison.departed:
        direction = "above" if comparison.change > 0 else "below"
        said.append(f"The {comparison.where} is {abs(comparison.change):.1f} dB {direction} the baseline.")

    state = "fault" if faults else _state_without_a_part(evidence, impact)
    if state == "inconclusive" and evidence.kurtosis > IMPULSIVE:
        said.append(f"The signal is impulsive (kurtosis {evidence.kurtosis:.1f}), but no part's rate fits the impacts.")
    if evidence.unchecked and not faults:
        said.append(evidence.unchecked)
    elif not faults and not faint and not impact:
        said.append("No part's signature was found in the envelope spectrum.")
    if state == "normal" and comparison:
        said.append("The vibration matches the baseline.")
    if opinion:
        said.append(_on_the_model(opinion, state, faults, vouched=comparison is not None))
    impact_hz = impact.frequency * findings.bin_hz if impact and state == "unfamiliar" else None
    return Ruling(state, faults, said, impact_hz, learnable=not faults and not impact)


def _is_trusted(opinion: Opinion | None) -> bool:
    return bool(opinion and opinion.familiar and opinion.confidence >= CONFIDENT)


def _named_by_model(evidence: Evidence, faint: list[Part]) -> list[Part]:
    """Faint lines must back the model, unless it knows what healthy is and no baseline speaks against it."""
    opinion, comparison = evidence.opinion, evidence.comparison
    if not opinion or not _is_trusted(opinion) or opinion.fault is None or opinion.fault == "none":
        return []
    if comparison and not comparison.risen and not comparison.departed:
        return []
    return [opinion.fault] if "none" in opinion.knows or opinion.fault in faint else []


def _unexplained_impact(findings: Findings) -> Comb | None:
    families = [comb for comb in findings.others if not findings.follows_shaft(comb)]
    families += [findings.parts["cage"]] if "cage" in findings.parts else []
    return max((comb for comb in families if comb.score >= 1), key=lambda comb: comb.score, default=None)


def _state_without_a_part(evidence: Evidence, impact: Comb | None) -> State:
    opinion = evidence.opinion
    if evidence.comparison:  # A point's own normal outranks what other machines and the model would suggest.
        grew_impacts = impact and evidence.comparison.risen
        return "unfamiliar" if evidence.comparison.departed or grew_impacts else "normal"
    if impact or (opinion and not opinion.familiar):
        return "unfamiliar"
    if opinion and _is_trusted(opinion) and opinion.fault == "none":
        return "normal"
    suspected = opinion and opinion.fault != "none"
    shaft_locked = any(comb.score >= 1 for comb in evidence.findings.others)
    return (
        "inconclusive" if evidence.unchecked or suspected or shaft_locked or evidence.kurtosis > IMPULSIVE else "normal"
    )


def _on_the_model(opinion: Opinion, state: State, faults: list[Part], *, vouched: bool) -> str:
    view = f"The model says {opinion.label} ({opinion.confidence:.0%})"
    if faults and opinion.knows and not opinion.knows & set(faults):
        return f"The model disagrees, but it was never trained on a {reasons.PART_NAMES[faults[0]]} fault."
    if faults and opinion.fault and opinion.fault not in faults:
        return f"{view}, which disagrees with the envelope; the envelope's evidence stands."
    if not opinion.familiar:
        return f"{view}, but the recording is unlike anything it was trained on."
    if faults or opinion.fault == "none":
        return f"{view}, which disagrees with the evidence above." if state == "unfamiliar" else f"{view}."
    if opinion.fault is None:
        return f"{view}; its training data did not say which fault that label stands for."
    if vouched and state == "normal":
        return f"{view}, which disagrees with the baseline; the baseline stands."
    if "none" not in opinion.knows:
        return f"{view}, but it knows no healthy class and the envelope does not agree, so it names no part."
    return f"{view}, which is too unsure to name a part while the envelope does not agree."
