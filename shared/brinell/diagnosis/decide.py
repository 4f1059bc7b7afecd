"""The one rule that joins the detectors, the baseline and a model. `docs/diagnosis.md` states it for users."""

from dataclasses import dataclass

from brinell.baseline.normal import Comparison
from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.bearing.guess import LOWEST_ORDER
from brinell.detectors.detector import Detection, Impacts
from brinell.diagnosis.rivalry import strikes
from brinell.diagnosis.schema import State, faults_among
from brinell.findings import Finding, Unchecked
from brinell.machine.bearing import PARTS
from brinell.machine.place import WHOLE_MACHINE, Place
from brinell.measure.persistence import IMPULSIVE
from brinell.models.familiarity import IMPACTS
from brinell.models.runtime import Opinion
from brinell.modes import NO_FAULT, mode

# A model is listened to from this confidence up.
CONFIDENT = 0.8
# A suspect of a lower score is weak.
WEAK = 0.8
# A suspect may score this many times what it did while people found the machine healthy, and still be the same quirk.
QUIRK_SCATTER = 1.25


@dataclass(frozen=True)
class Evidence:
    place: Place
    detection: Detection
    kurtosis: float
    comparison: Comparison | None
    opinion: Opinion | None
    is_vouched_for: bool = False
    """A person has accepted the machine as it is, and the baseline is learning that."""

    @property
    def is_bearing_checked(self) -> bool:
        return BEARING.has_checked(self.detection.unchecked)

    @property
    def is_as_usual(self) -> bool:
        """There is a baseline, and nothing has risen above it or departed from it."""
        return bool(self.comparison and not self.comparison.risen and not self.comparison.departed)

    @property
    def trusted_fault(self) -> str | None:
        """What the model's label stands for, if it is sure and the recording is like its training data."""
        opinion = self.opinion
        return opinion.fault if opinion and opinion.familiar and opinion.confidence >= CONFIDENT else None


@dataclass(frozen=True)
class Decision:
    state: State
    findings: list[Finding]
    unexplained: Impacts | None
    """The strongest impacts that neither a finding nor the shaft accounts for."""
    is_alarming: bool
    """There is no baseline for those impacts, or the level has risen above it."""
    has_impacts: bool = False
    """Periodic or not, that no clear finding accounts for."""
    has_new_impacts: bool = False
    """They are worth an alarm, though they have no name."""
    quirks: tuple[str, ...] = ()
    """What was seen and let pass, since people have confirmed the machine as healthy with it."""

    @property
    def is_learnable(self) -> bool:
        return not any(map(forbids_learning, self.findings)) and not self.has_new_impacts


def forbids_learning(finding: Finding) -> bool:
    """Most suspects do not: some machines always show them, and only a baseline can tell that they grow.

    A hiss may be the load's, of which the baseline learns no more than is ordinary.
    """
    if finding.certainty == "clear":
        return True
    return (
        finding.score >= WEAK if finding.mode in PARTS else finding.basis == "growth" and finding.mode != "lubrication"
    )


def decide(evidence: Evidence) -> Decision:
    return _without_quirks(_weighed(evidence), evidence)


def left_open(evidence: Evidence) -> list[Unchecked]:
    """What neither the detectors nor the model could rule out. No alarm on such a mode clears."""
    unchecked, opinion = evidence.detection.unchecked, evidence.opinion
    if not opinion or NO_FAULT not in opinion.knows:
        return unchecked
    if evidence.trusted_fault == NO_FAULT:
        return [own.model_copy(update={"modes": [m for m in own.modes if m not in opinion.knows]}) for own in unchecked]
    if evidence.trusted_fault or not opinion.fault or opinion.fault == NO_FAULT:
        return unchecked
    # A fault that grows past what the model was shown has not gone.
    why = f"The model leans to {opinion.label}, but is not sure of this recording."
    return [*unchecked, Unchecked(check="model", why=why, modes=[opinion.fault])]


def _weighed(evidence: Evidence) -> Decision:
    findings = _findings(evidence)
    if any(map(_accounts_for_all_impacts, findings)):
        return Decision("fault", findings, None, is_alarming=False)
    unexplained = next((impacts for impacts in evidence.detection.impacts if impacts.rhythm != "shaft"), None)
    is_alarming = unexplained is not None and not evidence.is_as_usual
    state: State
    if findings:
        state = "fault" if faults_among(findings) else "suspect"
    else:
        state = "unfamiliar" if is_alarming else _state_with_nothing_found(evidence)
    is_accounted_for = evidence.detection.impacts or any(map(strikes, findings))
    is_impulsive = evidence.kurtosis > IMPULSIVE and not is_accounted_for
    are_strong = unexplained is not None or is_impulsive or any(finding.basis == "impacts" for finding in findings)
    # With no figures, lines can never be clear. Short of strong impacts, only a baseline can show that they are new.
    is_guessed = any(finding.basis == "order" and finding.score >= WEAK for finding in findings)
    are_new = (are_strong or (is_guessed and evidence.comparison is not None)) and _are_impacts_new(
        evidence, unexplained
    )
    return Decision(state, findings, unexplained, is_alarming, are_strong or is_guessed, are_new)


def _without_quirks(decision: Decision, evidence: Evidence) -> Decision:
    """All or nothing: a machine that shows anything new is not in the state that was confirmed."""
    quirks = evidence.opinion.quirks if evidence.opinion and evidence.trusted_fault == NO_FAULT else {}
    is_changed = evidence.comparison is not None and not evidence.is_as_usual
    is_struck = decision.is_alarming or decision.has_new_impacts
    if not quirks or is_changed or (is_struck and IMPACTS not in quirks):
        return decision
    if not all(_is_a_quirk(finding, quirks) for finding in decision.findings):
        return decision
    seen = tuple(dict.fromkeys([*(finding.mode for finding in decision.findings), *[IMPACTS] * is_struck]))
    passed = Decision("normal", [], None, is_alarming=False, has_impacts=decision.has_impacts, quirks=seen)
    return passed if seen else decision


def _is_a_quirk(finding: Finding, quirks: dict[str, float]) -> bool:
    """Weak suspects come and go on a machine that has quirks. A stronger one must have been there."""
    is_loud = finding.size is not None and finding.limit is not None and finding.size >= finding.limit
    if finding.certainty == "clear" or finding.growth or finding.basis == "growth" or is_loud:
        return False
    return finding.score < max(WEAK, QUIRK_SCATTER * quirks.get(finding.mode, 0))


def _accounts_for_all_impacts(finding: Finding) -> bool:
    """A fault of the rest of the machine hides no bearing's, unless a model knows it with its impacts."""
    is_known_whole = finding.basis == "model" and not mode(finding.mode).is_velocity
    return finding.certainty == "clear" and (finding.mode in PARTS or is_known_whole)


def _are_impacts_new(evidence: Evidence, periodic: Impacts | None) -> bool:
    if comparison := evidence.comparison:
        return not comparison.knows_impacts and not evidence.is_as_usual
    # Slower than any race's are those that the other shafts of a healthy gearbox make.
    is_slow = periodic is not None and periodic.order is not None and periodic.order < LOWEST_ORDER
    return not evidence.is_vouched_for and (not is_slow or evidence.kurtosis > IMPULSIVE)


def _findings(evidence: Evidence) -> list[Finding]:
    """The detectors'. With no clear damage the baseline may make some so, and with nothing clear a model may."""
    found = evidence.detection.findings
    if any(map(_accounts_for_all_impacts, found)):
        return found
    if not (backed := _backed_by_growth(evidence) or (None if faults_among(found) else _named_by_model(evidence))):
        return found
    others = (other for other in found if (other.component, other.mode) != (backed.component, backed.mode))
    is_damage = backed.mode in PARTS and backed.certainty == "clear"
    return [backed, *(other for other in others if other.mode != "lubrication" or not is_damage)]


def _weak(evidence: Evidence) -> list[Finding]:
    return [*evidence.detection.findings, *evidence.detection.hints]


def _backed_by_growth(evidence: Evidence) -> Finding | None:
    comparison = evidence.comparison
    if not comparison or not comparison.risen:
        return None
    grown = next((weak for weak in _weak(evidence) if weak.mode in comparison.grown and weak.basis != "order"), None)
    return grown and grown.model_copy(update={"certainty": "clear", "basis": "growth"})


def _named_by_model(evidence: Evidence) -> Finding | None:
    """Faint lines must back the model, unless it knows what healthy is.

    Against a baseline that matches, it is right only if that was learned from the fault. It must then be proven.
    """
    named, opinion = evidence.trusted_fault, evidence.opinion
    if not opinion or not named or named == NO_FAULT:
        return None
    weak = next((weak for weak in _weak(evidence) if weak.mode == named), None)
    if NO_FAULT not in opinion.knows and (not weak or evidence.is_as_usual):
        return None
    component = evidence.place.own_bearing if mode(named).is_bearing else WHOLE_MACHINE
    score = evidence.detection.scores.get(named, 0)
    finding = weak or Finding(component=component, mode=named, certainty="suspect", score=score)
    certainty = "suspect" if evidence.is_as_usual and not opinion.is_proven else "clear"
    return finding.model_copy(update={"certainty": certainty, "basis": "model", "label": opinion.label})


def _state_with_nothing_found(evidence: Evidence) -> State:
    opinion, comparison = evidence.opinion, evidence.comparison
    if comparison and comparison.departed:
        return "unfamiliar"
    if opinion and opinion.is_health_confirmed and evidence.trusted_fault == NO_FAULT:
        return "normal"
    # A point's own normal outranks a model's doubts, but it checks nothing: it may have been learned from a fault.
    if opinion and not comparison and not opinion.familiar:
        return "unfamiliar"
    model_suspects = opinion and not comparison and opinion.fault != NO_FAULT
    something_strikes = evidence.detection.impacts or evidence.kurtosis > IMPULSIVE
    return "normal" if evidence.is_bearing_checked and not model_suspects and not something_strikes else "inconclusive"
